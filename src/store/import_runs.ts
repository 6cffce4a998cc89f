import { join, resolve, sep } from "node:path";
import { isActive } from "../model/run.ts";
import type { Home } from "../system/home.ts";
import type { Archive } from "./archive.ts";
import { refuseImport, type TaskIds } from "./import_tasks.ts";
import { createRun, updateRun } from "./runs.ts";
import { now, type Store } from "./store.ts";
import { moveTask } from "./tasks.ts";

/** Adds the runs and plans of the tasks that were added, as history: nothing starts. Gives new ids by old ones. */
export function importRuns(
  store: Store,
  { runs, plans }: Archive,
  { home, tasks }: { home: Home; tasks: TaskIds },
): { runIds: Map<number, number>; planIds: Map<number, number> } {
  const taskOf = (owner: string, id: number): NonNullable<ReturnType<TaskIds["get"]>> => {
    const task = tasks.get(String(id));
    if (!task) throw refuseImport(`${owner} belongs to task ${id}, which is not in the file`);
    return task;
  };

  const planIds = new Map<number, number>();
  for (const { id, project: _, steps, ...plan } of plans) {
    const added = steps.map(({ task_id }) => taskOf(`plan ${id}`, task_id)).find((task) => task.added);
    if (!added) continue;
    const end = plan.status === "running" ? { status: "stopped", ended_at: now() } : {};
    planIds.set(
      id,
      store.insert("plans", { ...plan, ...end, project_id: added.project, budget: JSON.stringify(plan.budget) }),
    );
  }

  const runIds = new Map<number, number>();
  const place = worktreePlacer(store, home);
  for (const { id, log: _, ...run } of runs) {
    const task = taskOf(`run ${id}`, run.task_id);
    if (runIds.has(id)) throw refuseImport(`two runs have the id ${id}`);
    if (!task.added) continue;
    const created = createRun(store, {
      ...run,
      ...isActive(run) && { status: "interrupted", error: "It had not ended when it was exported.", ended_at: now() },
      task_id: task.id,
      plan_id: planIds.get(run.plan_id ?? 0) ?? null,
      race_id: null,
      worktree: place(run.worktree),
    });
    if (isActive(run)) moveTask(store, task.id, "todo", ["in_progress"]);
    runIds.set(id, created.id);
    if (run.race_id !== null) updateRun(store, created.id, { race_id: runIds.get(run.race_id) ?? null });
  }

  for (const { id, steps } of plans) {
    const plan_id = planIds.get(id);
    if (plan_id === undefined) continue;
    for (const { task_id, state, run_id, error } of steps) {
      store.insert("steps", {
        plan_id,
        task_id: taskOf(`plan ${id}`, task_id).id,
        state: state === "waiting" || state === "running" ? "stopped" : state,
        run_id: runIds.get(run_id ?? 0) ?? null,
        error,
      });
    }
  }
  return { runIds, planIds };
}

/** Agents write in a worktree and `prune` removes it, so a file may only name a free place among this home's. */
function worktreePlacer(store: Store, home: Home): (path: string) => string {
  const taken = new Set(store.column<string>("SELECT worktree FROM runs"));
  const moved = new Map<string, string>();
  return (path) => {
    if (path === resolve(path) && path.startsWith(home.worktrees + sep) && !taken.has(path)) return path;
    const place = moved.get(path) ?? join(home.worktrees, `imported-${crypto.randomUUID().slice(0, 8)}`);
    moved.set(path, place);
    return place;
  };
}
