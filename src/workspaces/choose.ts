/** Which workspace a request means, and where a new one goes. */
import type { App } from "../app.ts";
import { freeBranchName, resolveBase } from "../git/repository.ts";
import { FridayError } from "../model/errors.ts";
import { type Remedy, remedy } from "../model/remedy.ts";
import type { Task } from "../model/task.ts";
import type { WorkspaceRecord } from "../model/workspace.ts";
import type { NewWorkspace } from "../store/lifecycle.ts";
import { chooseRun, lastRunIn, type StoredRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask, projectOfTask } from "../store/tasks.ts";
import { candidateWorkspaces, currentWorkspace, winnerOf, workspaceOf, workspacesOfTask } from "../store/workspaces.ts";
import { branchName, isPlanBranch, worktreeFolder } from "./names.ts";
import { findPlannedWork } from "./planned_work.ts";

/** A task, and the checkout whose branch its work starts from if that is not the project's main one. */
interface Origin {
  task: Task;
  checkout?: string;
}

interface Choice {
  task_id: number;
  run_id?: number;
  /** In an open race, the agent whose branch is meant. */
  agent?: string;
}

/** The task's one candidate, or in an open race that of `agent`. Where a guess could pick the wrong work, it asks. */
function chooseCandidate(
  store: Store,
  { task_id, agent }: Choice,
  again: (run_id: number) => Remedy,
): WorkspaceRecord | undefined {
  const candidates = candidateWorkspaces(store, task_id);
  if (candidates.length <= 1) return candidates[0];
  const runs = candidates.map((workspace) => lastRunIn(store, workspace));
  for (const names of [candidates, runs]) {
    const own = candidates.filter((_, at) => names[at]?.agent.toLowerCase() === agent?.toLowerCase());
    if (own.length === 1) return own[0];
  }
  const choices = runs.map((run) => `${run.id} (${run.agent}, ${run.status})`).join(", ");
  throw new FridayError("invalid", `Task ${task_id} was raced. Say which run you mean: ${choices}.`, {
    remedies: runs.map((run) => ({ ...again(run.id), label: `For the work of ${run.agent}` })),
  });
}

/** The run whose work the caller means. `operation` and `args` are their call, for a remedy that names the run. */
export function chooseWork(
  store: Store,
  choice: Choice,
  call: { operation: string; args?: Remedy["arguments"] },
): StoredRun {
  const { task_id } = choice;
  getTask(store, task_id);
  const again = (run_id: number): Remedy => remedy("", call.operation, { ...call.args, task_id, run_id });
  const workspace = choice.run_id === undefined ? chooseCandidate(store, choice, again) : undefined;
  return workspace ? lastRunIn(store, workspace) : chooseRun(store, choice);
}

/** The workspace that a new run would carry on in. None at first. After a race has been merged, it is the winner. */
export function workspaceToCarryOn(store: Store, choice: Choice & { agent: string }): WorkspaceRecord | undefined {
  if (workspacesOfTask(store, choice.task_id).length === 0 && choice.run_id === undefined) return undefined;
  const chosen = workspaceOf(
    store,
    chooseWork(store, choice, { operation: "run_agent", args: { agent: choice.agent } }),
  );
  const winner = winnerOf(store, chosen) ?? chosen;
  // Work that has landed goes on in whichever workspace has come after it.
  return winner.landed === null ? winner : currentWorkspace(store, choice.task_id) ?? winner;
}

/** Where new work on `task` starts: the project's base, or the plan's branch that holds what the task builds on. */
async function baseFor(
  app: App,
  { task, checkout }: Origin,
  repository: string,
): Promise<{ branch: string | null; commit: string }> {
  const base = await resolveBase(checkout ?? repository, app.settings(repository).config.baseBranch);
  const needed = task.depends_on;
  const work = await findPlannedWork(app.store, { taskIds: [task.id, ...needed], needed, start: base.commit });
  if (work === null) return base;
  if (isPlanBranch(work.branch)) return await resolveBase(repository, work.branch);
  throw new FridayError(
    "conflict",
    `The work of task ${work.taskId} is on ${work.branch}, and this run would start without it. ` +
      `Merge ${work.branch} into ${base.branch ?? "your checkout"}, or make it the base.`,
  );
}

/** A new workspace for each of `agents`, all from the base as it stands now. Nothing is made or recorded yet. */
export async function planWorkspaces(app: App, origin: Origin, agents: string[]): Promise<NewWorkspace[]> {
  const { task } = origin;
  const project = projectOfTask(app.store, task.id);
  const base = await baseFor(app, origin, project.path);
  const taken = workspacesOfTask(app.store, task.id).map(({ branch }) => branch);
  const planned: NewWorkspace[] = [];
  for (const agent of agents) {
    const branch = await freeBranchName(project.path, branchName(task, agents.length > 1 ? agent : ""), taken);
    taken.push(branch);
    const folder = worktreeFolder(project.name, branch);
    planned.push({ task_id: task.id, agent, branch, folder, base_branch: base.branch, base_commit: base.commit });
  }
  return planned;
}
