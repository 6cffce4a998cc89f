import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useLaunch } from "../agents/use_launch.tsx";
import { call } from "../api/client.ts";
import { ofProject, useQuery } from "../api/use_query.ts";
import { go, link } from "../route.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { Choice, Choices, Field, type Fields, SearchBox } from "../ui/form.tsx";
import { Pending } from "../ui/states.tsx";
import { counted } from "../ui/words.ts";

const OFFERED = 200;

export function PlanForm({ project }: { project: string }): VNode {
  const [query, setQuery] = useState("");
  const [chosen, setChosen] = useState(new Set<number>());
  const { data, error } = useQuery(
    "list_tasks",
    { project, query, status: "todo", limit: OFFERED },
    ofProject(project),
  );
  const { agents: [agent = ""], autonomy, worker, fields } = useLaunch(project);
  const tasks = data?.tasks.toReversed() ?? [];
  const listed = new Set(tasks.map(({ id }) => id));
  const all = listed.isSubsetOf(chosen);
  const start = async ({ into, cost }: Fields): Promise<void> => {
    const max_cost_usd = cost === undefined ? undefined : Number(cost);
    const plan = await call("run_plan", { task_ids: [...chosen], agent, autonomy, worker, into, max_cost_usd });
    go(link([project, "plans", plan.id]));
  };
  return (
    <FormDialog
      title="New plan"
      verb="Start plan"
      disabled={chosen.size === 0 || agent === ""}
      submit={start}
      extra={<span class="muted">{counted(chosen.size, "task")}, run in dependency order</span>}
    >
      <div class="line">
        <SearchBox label="Search tasks to do" value={query} onInput={setQuery} />
        <button
          type="button"
          class="push"
          autofocus
          onClick={() => setChosen(all ? chosen.difference(listed) : chosen.union(listed))}
        >
          {all && listed.size > 0 ? "Select none" : "Select all"}
        </button>
      </div>
      <Choices legend={data?.next_cursor ? `The latest ${OFFERED} tasks to do. Search for others.` : "Tasks to do"}>
        {!data && <Pending error={error} />}
        {data?.total === 0 && <p class="muted inset">None here. Create tasks on the board first.</p>}
        {tasks.map(({ id, title, blocked_by }) => (
          <Choice
            key={id}
            title={
              <>
                <span class="muted figure">#{id}</span>
                <span class="clipped grow">{title}</span>
                {blocked_by && <span class="meta">after #{blocked_by.join(", #")}</span>}
              </>
            }
            checked={chosen.has(id)}
            onChange={() => setChosen(chosen.symmetricDifference(new Set([id])))}
          />
        ))}
      </Choices>
      {fields}
      <div class="field-row">
        <Field label="Into branch">
          <input name="into" placeholder="A new one" spellcheck={false} />
        </Field>
        <Field label="Cost cap in dollars">
          <input name="cost" type="number" min="0.01" step="any" placeholder="None" />
        </Field>
      </div>
    </FormDialog>
  );
}
