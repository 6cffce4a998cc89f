import type { Plan, StepState } from "../../model/plan.ts";
import type { TaskStatus } from "../../model/task.ts";
import { getPlan, setStep } from "../../store/plans.ts";
import { getProject } from "../../store/projects.ts";
import { selectRuns, type StoredRun } from "../../store/runs.ts";
import { now, type Store } from "../../store/store.ts";
import { moveTask } from "../../store/tasks.ts";
import type { App } from "../app.ts";
import { branchName, enqueue, type Seat, seatAfter, worktreePath } from "../enqueue.ts";
import { planOverspend } from "../progress.ts";

/** All that a plan's steps need: no process is started here. */
export type Books = Pick<App, "store" | "home">;

/** How many runs one step may take, when crashes or conflicts call for more than one. */
const RUNS_PER_STEP = 3;

const CONFLICT = "Your work conflicts with what has landed since you began. Resolve the conflicts.";
const CARRY_ON = "Your last run was cut short. Its changes are in the worktree: carry on from there.";

function startStep(store: Store, plan: Plan, step: Seat & { task_id: number }): void {
  const { agent, autonomy, worker } = plan;
  const run = enqueue(store, { ...step, agent, autonomy, worker, plan_id: plan.id });
  setStep(store, { plan_id: plan.id, task_id: step.task_id, state: "running", run_id: run.id });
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

function readySteps(store: Store, planId: number): { id: number; title: string; status: TaskStatus }[] {
  return store.all(
    `SELECT t.id, t.title, t.status FROM steps s JOIN tasks t ON t.id = s.task_id
     WHERE s.plan_id = ? AND s.state = 'waiting' AND NOT EXISTS (
       SELECT 1 FROM dependencies d JOIN steps o ON o.plan_id = s.plan_id AND o.task_id = d.depends_on
       WHERE d.task_id = s.task_id AND o.state <> 'landed')`,
    planId,
  );
}

/** Queues each step whose dependencies have landed, and closes the plan once nothing is left. Needs a transaction. */
export function advancePlan({ store, home }: Books, planId: number): void {
  const plan = getPlan(store, planId);
  if (plan.status !== "running") return;
  const project = getProject(store, plan.project);
  const excess = planOverspend(store, planId);
  for (let ready = excess ? [] : readySteps(store, planId); ready.length > 0; ready = readySteps(store, planId)) {
    for (const task of ready) {
      const step = { plan_id: planId, task_id: task.id };
      if (task.status === "done") setStep(store, { ...step, state: "landed" });
      else if (task.status === "cancelled") {
        setStep(store, { ...step, state: "stopped", error: "The task was cancelled." });
        blockDependents(store, planId, task.id);
      } else {
        // Git cannot be asked for a free name inside a transaction. `describeJob` fills in the base commit.
        const branch = branchName(task, crypto.randomUUID().slice(0, 6));
        const seat = {
          branch,
          worktree: worktreePath(home, project, branch),
          base_branch: plan.branch,
          base_commit: "",
        };
        startStep(store, plan, { ...seat, task_id: task.id });
      }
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
  if (run.status !== "succeeded") return run.error ?? `Run ${run.id} was ${run.status}.`;
  return landingError ?? (coding ? `${run.agent} changed nothing.` : null);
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
  } else if (message !== null && plan.status === "running" && !run.stop_requested && runs < RUNS_PER_STEP) {
    startStep(store, plan, { ...seatAfter(run), task_id, message });
  } else {
    setStep(store, { plan_id, task_id, state: run.status === "stopped" ? "stopped" : "failed", error });
    blockDependents(store, plan_id, task_id);
  }
  advancePlan(books, plan_id);
}
