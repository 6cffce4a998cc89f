import type { VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { TaskStatus } from "../../model/task.ts";
import { call, type Input, type Output } from "../api/client.ts";
import { ofProject, useLoaded } from "../api/use_query.ts";
import { StateIcon } from "../ui/marks.tsx";
import { Problem } from "../ui/states.tsx";
import { nameOf, whole } from "../ui/words.ts";
import { Card } from "./card.tsx";
import { DRAGGED, moveTask } from "./moves.ts";

export type Filter = Pick<Input<"list_tasks">, "query" | "label" | "priority" | "ready"> & { project: string };

const FIRST_CARDS = 30;

async function firstTasks(filter: Input<"list_tasks">, count: number): Promise<Output<"list_tasks">> {
  const page = await call("list_tasks", { ...filter, limit: count });
  while (page.next_cursor !== null && page.tasks.length < count) {
    const more = await call("list_tasks", { ...filter, limit: count - page.tasks.length, cursor: page.next_cursor });
    page.tasks.push(...more.tasks);
    page.next_cursor = more.next_cursor;
  }
  return page;
}

/** Calls `reached` when it scrolls into view. */
function End({ reached }: { reached(): void }): VNode {
  const end = useRef<HTMLLIElement>(null);
  useEffect(() => {
    const options = { root: end.current?.parentElement, rootMargin: "600px" };
    const observer = new IntersectionObserver((entries) => entries.at(-1)?.isIntersecting && reached(), options);
    if (end.current) observer.observe(end.current);
    return () => observer.disconnect();
  }, []);
  return <li ref={end} class="loading">Loading…</li>;
}

/** Holds only as many tasks as have been scrolled to. The count doubles, so that reaching the end takes linear time. */
export function Column({ status, filter, queued }: { status: TaskStatus; filter: Filter; queued: Set<number> }): VNode {
  const [count, setCount] = useState(FIRST_CARDS);
  const [over, setOver] = useState(false);
  const { data, error } = useLoaded(
    [filter, count],
    () => firstTasks({ ...filter, status }, count),
    ofProject(filter.project),
  );
  const cards = useMemo(
    () => data?.tasks.map((task) => <Card key={task.id} task={task} queued={queued.has(task.id)} />),
    [data, [...queued].join()],
  );
  const loaded = cards?.length ?? 0;
  return (
    <section
      class={`column ${over ? "over" : ""}`}
      aria-label={nameOf(status)}
      onDragOver={(event) => {
        if (!event.dataTransfer?.types.includes(DRAGGED)) return;
        event.preventDefault();
        setOver(true);
      }}
      onDragLeave={() => setOver(false)}
      onDrop={(event) => {
        event.preventDefault();
        setOver(false);
        const id = Number(event.dataTransfer?.getData(DRAGGED));
        if (!data?.tasks.some((task) => task.id === id)) moveTask(id, status);
      }}
    >
      <h2>
        <StateIcon state={status} />
        {nameOf(status)}
        {data && <span class="count">{whole(data.total)}{data.total_capped && "+"}</span>}
      </h2>
      {!data && <Problem text={error} />}
      <ul>
        {cards}
        {data?.next_cursor && <End key={`end-${loaded}`} reached={() => setCount(2 * loaded)} />}
      </ul>
    </section>
  );
}
