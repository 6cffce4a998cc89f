import type { App } from "../app.ts";
import { absorbs } from "../git/merge_tree.ts";
import { branchTip, createBranch, freeBranchName, resolveBase } from "../git/repository.ts";
import { git } from "../git/run.ts";
import { branchName, type Seat, seatAfter, worktreePath } from "../lifecycle/enqueue.ts";
import { FridayError } from "../model/errors.ts";
import type { Task } from "../model/task.ts";
import { chooseRun, runsOfTask, type StoredRun, workspaceOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { projectOfTask } from "../store/tasks.ts";
import { findPlannedWork } from "./planned_work.ts";

/** A task, and the checkout whose branch its work starts from if that is not the project's main one. */
interface Origin {
  task: Task;
  checkout?: string;
}

/** The run whose worktree a new one takes over. None at first, and none once the work has been merged. */
export function predecessor(
  store: Store,
  { task_id, run_id, agent }: { task_id: number; run_id?: number; agent: string },
): StoredRun | undefined {
  const runs = runsOfTask(store, task_id);
  const last = run_id === undefined ? runs.at(-1) : chooseRun(store, { task_id, run_id });
  if (!last) return undefined;
  const raced = run_id === undefined && last.race_id !== null;
  const rivals = raced ? runs.filter((run) => run.race_id === last.race_id) : [last];
  const branches = new Set(rivals.map((run) => run.branch));
  if (runs.some((run) => run.merged_commit !== null && branches.has(run.branch))) return undefined;
  const own = new Set(rivals.filter((run) => branches.size === 1 || run.agent === agent).map((run) => run.branch));
  if (own.size === 1) return runs.findLast((run) => own.has(run.branch));
  const choices = rivals.map((run) => `${run.id} (${run.agent})`).join(", ");
  throw new FridayError("invalid", `Task ${task_id} was raced. Pass run_id to say whose work to carry on: ${choices}.`);
}

/**
 * Whether there is work of `run` to carry on from. A branch that was pruned or deleted is brought back, unless its base
 * has the work by now.
 */
export async function reviveBranch(store: Store, run: StoredRun): Promise<boolean> {
  const { repository, branch, base_branch, base_commit: start } = workspaceOf(store, run);
  if (await branchTip(repository, branch) !== null) return true;
  const head = run.commit &&
    await git(repository, ["rev-parse", "-q", "--verify", `${run.commit}^{commit}`], { allow: [1] });
  if (!head || head === start) return false;
  const target = base_branch === null ? null : await branchTip(repository, base_branch);
  if (target !== null && await absorbs(repository, { start, head, target })) return false;
  await createBranch(repository, branch, head);
  return true;
}

/** Where new work on `task` starts: the project's base, or the plan's branch that holds what the task builds on. */
async function baseFor(
  app: App,
  { task, checkout }: Origin,
  repository: string,
): Promise<{ branch: string | null; commit: string }> {
  const base = await resolveBase(checkout ?? repository, app.settings(repository).config.baseBranch);
  const work = await findPlannedWork(app.store, repository, {
    taskIds: [task.id, ...task.depends_on],
    start: base.commit,
  });
  if (work === null) return base;
  if (/^friday\Wplan-/.test(work.branch)) return await resolveBase(repository, work.branch);
  throw new FridayError(
    "conflict",
    `The work of task ${work.taskId} is on ${work.branch}, and this run would start without it. ` +
      `Merge ${work.branch} into ${base.branch ?? "your checkout"}, or make it the base.`,
  );
}

/** A new branch and worktree for each of `suffixes`, all from the base as it stands now. */
export async function newSeats(app: App, origin: Origin, suffixes: string[]): Promise<Seat[]> {
  const { task } = origin;
  const project = projectOfTask(app.store, task.id);
  const base = await baseFor(app, origin, project.path);
  const taken = runsOfTask(app.store, task.id).map((run) => run.branch);
  const seats: Seat[] = [];
  for (const suffix of suffixes) {
    const branch = await freeBranchName(project.path, branchName(task, suffix), taken);
    taken.push(branch);
    const worktree = worktreePath(app.home, project, branch);
    seats.push({ branch, worktree, base_branch: base.branch, base_commit: base.commit });
  }
  return seats;
}

/** The seat of the run that comes after `previous`, if there was one. */
export async function nextSeat(app: App, origin: Origin, previous: StoredRun | undefined): Promise<Seat> {
  if (previous && await reviveBranch(app.store, previous)) return seatAfter(previous);
  return (await newSeats(app, origin, [""]))[0] as Seat;
}
