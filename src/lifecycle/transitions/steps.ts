import type { App } from "../../app.ts";
import type { Plan, StepState } from "../../model/plan.ts";
import { blankOutcome } from "../../model/run.ts";
import type { Task } from "../../model/task.ts";
import { getPlan, setStep } from "../../store/plans.ts";
import { getProject } from "../../store/projects.ts";
import { latestRun, selectRuns, type StoredRun } from "../../store/runs.ts";
import { now, type Store } from "../../store/store.ts";
import { moveTask } from "../../store/tasks.ts";
import { branchName, enqueue, type Seat, seatAfter, worktreePath } from "../enqueue.ts";
import { planOverspend } from "../progress.ts";

/** All that a plan's steps need: no process is started here. */
export type Books = Pick<App, "store" | "home">;

type ReadyTask = Pick<Task, "id" | "title" | "status">;

/** How many runs one step may take when crashes or conflicts call for more, besides one for each step that lands. */
const RUNS_PER_STEP = 3;

const CONFLICT = "Your work conflicts with what has landed since you began. Resolve the conflicts.";
const CARRY_ON = "The last run did not finish this task. Its changes are in the worktree: carry on from there.";

function startStep(store: Store, plan: Plan, step: Seat & { task_id: number }): void {
  const { agent, autonomy, worker } = plan;
  const run = enqueue(store, { agent, autonomy, worker, plan_id: plan.id, ...step });
  setStep(store, { plan_id: plan.id, task_id: step.task_id, state: "running", run_id: run.id });
}

/** Where a step begins: on the branch that holds its task's unmerged work, or else on a new one. */
function firstSeat({ store, home }: Books, plan: Plan, task: ReadyTask): Seat {
  const last = latestRun(store, task.id);
  if (last?.commit && last.changed_files > 0 && last.merged_commit === null && last.race_id === null) {
    const seat = { ...seatAfter(last), base_branch: plan.branch };
    // With `conflict` set, the run starts with the plan's branch merged in.
    if (last.status !== "succeeded" || task.status !== "in_review") {
      return { ...seat, conflict: last.base_commit, message: CARRY_ON };
    }
    // Work that only waits for its merge is not done again.
    const { agent, result, check, commit, changed_files, insertions, deletions } = last;
    const outcome = { ...blankOutcome(agent), result, check, commit, changed_files, insertions, deletions };
    return { ...seat, agent, worker: null, conflict: null, outcome };
  }
  // Git cannot be asked for a free name inside a transaction. `describeJob` does that, and fills in the base commit.
  const branch = branchName(task, crypto.randomUUID().slice(0, 6));
  const worktree = worktreePath(home, getProject(store, plan.project), branch);
  return { branch, worktree, base_branch: plan.branch, base_commit: "" };
}

/** Marks all that waits for `taskId`, however indirectly, as blocked. */
function blockDependents(store: Store, planId: number, taskId: number): void {
  store.run(
    `WITH RECURSIVE held (id) AS (
       SELECT ?2 UNION SELECT d.task_id FROM held JOIN dependencies d ON d.depends_on = held.id
       JOIN steps s ON s.plan_id = ?1 AND s.task_id = d.task_id AND s.state = 'waiting')
     UPDATE steps SET state = 'blocked', error = ?3 WHERE plan_id = ?1 AND state = 'waiting' AND task_id IN held`,
    planId,
    taskId,
    `Task ${taskId} did not land.`,
  );
}

/** Closes a plan. Steps that have not started never will; running ones still record their end. */
export function endPlan(store: Store, planId: number, end: Pick<Plan, "status" | "error">): void {
  store.run("UPDATE steps SET state = 'stopped' WHERE plan_id = ? AND state = 'waiting'", planId);
  store.update("plans", planId, { ...end, ended_at: now() });
}

function readySteps(store: Store, planId: number): ReadyTask[] {
  return store.all(
    `SELECT t.id, t.title, t.status FROM steps s JOIN tasks t ON t.id = s.task_id
     WHERE s.plan_id = ? AND s.state = 'waiting' AND NOT EXISTS (
       SELECT 1 FROM dependencies d JOIN tasks p ON p.id = d.depends_on
       LEFT JOIN steps o ON o.plan_id = s.plan_id AND o.task_id = p.id
       WHERE d.task_id = s.task_id
         AND coalesce(o.state <> 'landed', p.status NOT IN ('done', 'cancelled') AND p.deleted_at IS NULL))`,
    planId,
  );
}

/** Queues each step whose dependencies have landed, and closes the plan once nothing is left. Needs a transaction. */
export function advancePlan({ store, home }: Books, planId: number): void {
  const plan = getPlan(store, planId);
  if (plan.status !== "running") return;
  const excess = planOverspend(store, planId);
  for (let ready = excess ? [] : readySteps(store, planId); ready.length > 0; ready = readySteps(store, planId)) {
    for (const task of ready) {
      const step = { plan_id: planId, task_id: task.id };
      if (task.status === "done") setStep(store, { ...step, state: "landed" });
      else if (task.status === "cancelled") {
        setStep(store, { ...step, state: "stopped", error: "The task was cancelled." });
        blockDependents(store, planId, task.id);
      } else startStep(store, plan, { ...firstSeat({ store, home }, plan, task), task_id: task.id });
    }
  }
  const states = store.column<StepState>("SELECT DISTINCT state FROM steps WHERE plan_id = ?", planId);
  if (states.includes("running")) return;
  if (states.every((state) => state === "landed")) return endPlan(store, planId, { status: "succeeded", error: null });
  const error = excess ?? `Not every task landed. Mend the cause, then start a new plan with into "${plan.branch}".`;
  endPlan(store, planId, { status: "failed", error });
}

/** Why a step that ended with `run` did not land. Null if it did. */
function shortfall(
  run: StoredRun,
  { coding, landingError }: { coding: boolean; landingError?: string },
): string | null {
  if (run.merged_commit !== null) return null;
  if (run.stop_requested) return `Run ${run.id} was stopped.`;
  if (run.status !== "succeeded") return run.error ?? `Run ${run.id} was ${run.status}.`;
  return landingError ?? (coding ? `${run.agent} changed nothing.` : null);
}

/** Each step that lands can cause another one conflict, which is no fault of its agent. */
function allowedRuns(store: Store, run: StoredRun): number {
  if (run.status === "interrupted") return RUNS_PER_STEP;
  const [landed = 0] = store.column<number>(
    "SELECT count(*) FROM steps WHERE plan_id = ? AND state = 'landed'",
    run.plan_id,
  );
  return RUNS_PER_STEP + landed;
}

/** Records what the end of `run` means for its step, and moves its plan on. Needs a transaction. */
export function settleStep(
  books: Books,
  run: StoredRun & { plan_id: number },
  facts: { coding: boolean; landingError?: string },
): void {
  const { store } = books;
  const { plan_id, task_id } = run;
  const plan = getPlan(store, plan_id);
  const error = shortfall(run, facts);
  const message = run.status === "interrupted"
    ? CARRY_ON
    : run.status === "succeeded" && run.conflict
    ? CONFLICT
    : null;
  const runs = selectRuns(store, "WHERE task_id = ? AND plan_id = ?", task_id, plan_id).length;
  if (error === null) {
    moveTask(store, task_id, "done", ["todo", "in_progress", "in_review"]);
    setStep(store, { plan_id, task_id, state: "landed" });
  } else if (message !== null && plan.status === "running" && !run.stop_requested && runs < allowedRuns(store, run)) {
    startStep(store, plan, { ...seatAfter(run), task_id, message });
  } else {
    setStep(store, { plan_id, task_id, state: run.stop_requested ? "stopped" : "failed", error });
    blockDependents(store, plan_id, task_id);
  }
  advancePlan(books, plan_id);
}
