import { FridayError } from "../model/errors.ts";
import type { Plan, Step, StepState } from "../model/plan.ts";
import type { Project } from "../model/project.ts";
import { now, type Store, type Value } from "./store.ts";

export type NewPlan = Pick<Plan, "branch" | "agent" | "autonomy" | "worker" | "budget">;

function selectPlans(store: Store, clause: string, ...values: Value[]): Plan[] {
  return store.all<Omit<Plan, "budget"> & { budget: string }>(
    `SELECT plans.id, p.name AS project, branch, agent, autonomy, worker, budget, status, error,
       plans.created_at, ended_at
     FROM plans JOIN projects p ON p.id = project_id ${clause}`,
    ...values,
  ).map((row) => ({ ...row, budget: JSON.parse(row.budget) }));
}

export function createPlan(
  store: Store,
  project: Project,
  { taskIds, ...plan }: NewPlan & { taskIds: number[] },
): Plan {
  return store.transaction(() => {
    const row = { ...plan, project_id: project.id, budget: JSON.stringify(plan.budget) };
    const id = store.insert("plans", { ...row, status: "running", created_at: now() });
    for (const task_id of taskIds) store.insert("steps", { plan_id: id, task_id, state: "waiting" });
    return getPlan(store, id);
  });
}

export function getPlan(store: Store, id: number): Plan {
  const [plan] = selectPlans(store, "WHERE plans.id = ?", id);
  if (!plan) throw new FridayError("not_found", `There is no plan ${id}. \`friday-dev plan list\` shows the ids.`);
  return plan;
}

/** The latest plans, of one project or of all. */
export function listPlans(store: Store, projectId?: number): Plan[] {
  return selectPlans(store, "WHERE ?1 IS NULL OR project_id = ?1 ORDER BY plans.id DESC LIMIT 100", projectId ?? null);
}

export function stepsOf(store: Store, planId: number): Step[] {
  return store.all<Omit<Step, "depends_on"> & { depends_on: string }>(
    `SELECT task_id, title, state, run_id, error,
       (SELECT json_group_array(d.depends_on) FROM dependencies d
        JOIN steps o ON o.plan_id = s.plan_id AND o.task_id = d.depends_on WHERE d.task_id = s.task_id) AS depends_on
     FROM steps s JOIN tasks t ON t.id = task_id WHERE plan_id = ? ORDER BY task_id`,
    planId,
  ).map((row) => ({ ...row, depends_on: JSON.parse(row.depends_on) }));
}

export function setStep(
  store: Store,
  step: { plan_id: number; task_id: number; state: StepState; run_id?: number; error?: string | null },
): void {
  store.run(
    "UPDATE steps SET state = ?, run_id = coalesce(?, run_id), error = ? WHERE plan_id = ? AND task_id = ?",
    step.state,
    step.run_id ?? null,
    step.error ?? null,
    step.plan_id,
    step.task_id,
  );
}

/** The plan that has yet to finish with a task, if there is one. */
export function planHolding(store: Store, taskId: number): number | undefined {
  return store.column<number>(
    "SELECT plan_id FROM steps WHERE task_id = ? AND state IN ('waiting', 'running')",
    taskId,
  )[0];
}
