import { requireCurrentTrust } from "../config/trust.ts";
import { commitWork } from "../git/commit.ts";
import { branchTip } from "../git/repository.ts";
import { isWhole } from "../git/worktree.ts";
import { FridayError } from "../model/errors.ts";
import { isActive, type Run } from "../model/run.ts";
import { runsOnBranch } from "../review/range.ts";
import { chooseRun, runsOfTask, type StoredRun, workspaceOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask } from "../store/tasks.ts";
import type { Attempt } from "./trial.ts";

/** The run whose branch the caller means. Where a guess could pick the wrong work, it asks for `run_id`. */
export function chooseWork(store: Store, ids: { task_id: number; run_id?: number }): StoredRun {
  getTask(store, ids.task_id);
  const chosen = chooseRun(store, ids);
  if (ids.run_id !== undefined || chosen.race_id === null) return chosen;
  const rivals = runsOfTask(store, ids.task_id).filter(({ race_id }) => race_id === chosen.race_id);
  const winner = rivals.findLast(({ merged_commit }) => merged_commit !== null);
  if (winner) return winner;
  const choices = [...new Map(rivals.map((run) => [run.branch, `${run.id} (${run.agent}, ${run.status})`])).values()];
  throw new FridayError("invalid", `Task ${ids.task_id} was raced. Pass run_id to choose: ${choices.join(", ")}.`);
}

/** Like `chooseWork`, and refuses a run that is not ready to land. */
export function chooseFinishedWork(store: Store, ids: { task_id: number; run_id?: number }): StoredRun {
  const run = chooseWork(store, ids);
  const refusal = (cause: string): FridayError =>
    new FridayError("conflict", `Cannot merge task ${run.task_id}: ${cause}`);
  if (run.merged_commit !== null) return run;
  const latest = runsOnBranch(store, run).at(-1) ?? run;
  if (isActive(latest)) {
    throw refusal(`run ${latest.id} is ${latest.status}. Wait for it with get_run, or stop it with stop_agent.`);
  }
  if (latest.id !== run.id) throw refusal(`run ${latest.id} has carried on from run ${run.id}. Merge that one.`);
  if (run.status !== "succeeded" && ids.run_id === undefined) {
    const ended = `run ${run.id} ended as ${run.status}${run.reason ? ` (${run.reason})` : ""}`;
    throw refusal(`${ended}. Send a follow-up with run_agent, or pass run_id ${run.id} to merge its work as it is.`);
  }
  return run;
}

/** The branch that the run's work is meant for. */
export function targetOf(run: Run): string {
  if (run.base_branch !== null) return run.base_branch;
  throw new FridayError("invalid", `Run ${run.id} began on a detached HEAD. Pass into, with the branch to merge into.`);
}

/** The head of the run's branch, with any edits in its worktree committed: what lands is what the diff showed. */
export async function settleWork({ app, run, repository, settings }: Attempt): Promise<string> {
  requireCurrentTrust(settings);
  const workspace = workspaceOf(app.store, run);
  // A plan's run lands before it ends, straight after its own commit.
  if (!isActive(run) && isWhole(run.worktree)) {
    return (await commitWork(workspace, { message: "Keep edits made in the worktree", copy: settings.config.copy }))
      .commit;
  }
  const tip = await branchTip(repository, run.branch);
  if (tip !== null) return tip;
  const remedy = run.commit ? `\`git branch ${run.branch} ${run.commit}\` brings it back.` : "Run the task again.";
  throw new FridayError("not_found", `The branch ${run.branch} of run ${run.id} does not exist. ${remedy}`);
}

export function nothingToMerge(run: Run): FridayError {
  const remedy = "Send a follow-up with run_agent, or close the task with update_task.";
  return new FridayError("conflict", `There is nothing to merge: run ${run.id} changed no file. ${remedy}`);
}
