import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { RunSummary, TaskView } from "../../lifecycle/views.ts";
import { useLaunch } from "../agents/use_launch.tsx";
import { call, folderOf } from "../api/client.ts";
import { go, taskLink } from "../route.ts";
import { stored } from "../stored.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { Field, type Fields } from "../ui/form.tsx";
import { Notice } from "../ui/states.tsx";

const lastAgent = stored("agent", "");

/** Starts a run or a race. A run carries on from the work of `from`. */
export function RunForm({ task, from }: { task: TaskView; from?: RunSummary }): VNode {
  const [race, setRace] = useState(false);
  const launch = useLaunch(task.project, { several: race, preferred: from ?? { agent: lastAgent.value } });
  const { agents, agents: [agent = ""], autonomy, worker } = launch;
  const start = async ({ model, message }: Fields): Promise<void> => {
    const request = { task_id: task.id, autonomy, worker };
    const cwd = folderOf(task.project).value;
    if (race) await call("race_agents", { ...request, agents }, cwd);
    else await call("run_agent", { ...request, agent, model, message, run_id: from?.id }, cwd);
    lastAgent.set(agent);
    go(taskLink(task, race ? "compare" : "log"));
  };
  const blockers = task.blocked_by.join(", #");
  const hint = race
    ? "Each agent gets a new branch."
    : from && !from.merged_commit
    ? `Carries on from the work of run ${from.id}.`
    : "Works on a new branch.";
  return (
    <FormDialog
      title={`Run task #${task.id}`}
      verb={race ? "Start race" : "Start run"}
      disabled={agents.length < (race ? 2 : 1)}
      submit={start}
      extra={<span class="muted">{race && agents.length < 2 ? "Choose two agents or more." : hint}</span>}
    >
      <div class="segments">
        <button type="button" aria-pressed={!race} autofocus onClick={() => setRace(false)}>One agent</button>
        <button type="button" aria-pressed={race} onClick={() => setRace(true)}>Race</button>
      </div>
      <Notice text={blockers && `This task is blocked by #${blockers}, and would start without that work.`} />
      {launch.fields}
      {!race && (
        <div class="field-row">
          <Field label="Model">
            <input name="model" placeholder="The agent's default" spellcheck={false} />
          </Field>
          {from && (
            <Field label="Follow-up">
              <input name="message" placeholder="What to do next" />
            </Field>
          )}
        </div>
      )}
    </FormDialog>
  );
}
