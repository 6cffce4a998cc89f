import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { PlanView } from "../../plans/view.ts";
import { useLaunch } from "../agents/use_launch.tsx";
import { call, folderOf, type Output } from "../api/client.ts";
import { ofProject, useLoaded } from "../api/use_query.ts";
import { go, link } from "../route.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { Choice, Choices, Field, type Fields, SearchBox } from "../ui/form.tsx";
import { StateIcon } from "../ui/marks.tsx";
import { Pending } from "../ui/states.tsx";
import { counted } from "../ui/words.ts";

const OFFERED = 200;

function openTasks(project: string, query: string): Promise<Output<"list_tasks">[]> {
  const statuses = ["todo", "in_progress", "in_review"] as const;
  return Promise.all(statuses.map((status) => call("list_tasks", { project, query, status, limit: OFFERED })));
}

/** With `after`, it starts out set to finish what that plan left undone. */
export function PlanForm({ project, after }: { project: string; after?: PlanView }): VNode {
  const [query, setQuery] = useState("");
  const [chosen, setChosen] = useState(
    new Set(after?.steps.filter(({ state }) => state !== "landed").map(({ task_id }) => task_id)),
  );
  const { data, error } = useLoaded([project, query], () => openTasks(project, query), ofProject(project));
  const { agents: [agent = ""], autonomy, worker, fields } = useLaunch(project, { preferred: after });
  const tasks = data?.flatMap((page) => page.tasks).filter(({ running }) => !running).sort((a, b) => a.id - b.id) ?? [];
  const listed = new Set(tasks.map(({ id }) => id));
  const all = listed.isSubsetOf(chosen);
  const start = async ({ into, cost }: Fields): Promise<void> => {
    const max_cost_usd = cost === undefined ? undefined : Number(cost);
    const request = { task_ids: [...chosen], agent, autonomy, worker, into, max_cost_usd };
    const plan = await call("run_plan", request, folderOf(project).value);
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
        <SearchBox label="Search open tasks" value={query} onInput={setQuery} />
        <button
          type="button"
          class="push"
          autofocus
          onClick={() => setChosen(all ? new Set() : chosen.union(listed))}
        >
          {all && chosen.size > 0 ? "Select none" : "Select all"}
        </button>
      </div>
      <Choices
        legend={data?.some((page) => page.next_cursor) ? "The latest open tasks. Search for others." : "Open tasks"}
      >
        {!data && <Pending error={error} />}
        {data && tasks.length === 0 && <p class="muted inset">None here. Create tasks on the board first.</p>}
        {tasks.map(({ id, title, status, blocked_by }) => (
          <Choice
            key={id}
            title={
              <>
                <StateIcon state={status} />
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
          <input name="into" defaultValue={after?.branch} placeholder="A new one" spellcheck={false} />
        </Field>
        <Field label="Cost cap in dollars">
          <input
            name="cost"
            defaultValue={after?.budget.costUsd}
            type="number"
            min="0.01"
            step="any"
            placeholder="None"
          />
        </Field>
      </div>
    </FormDialog>
  );
}
