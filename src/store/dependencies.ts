import { FridayError } from "../model/errors.ts";
import { remedy } from "../model/remedy.ts";
import type { Store } from "./store.ts";

export function dependenciesOf(store: Store, taskId: number): number[] {
  return store.column("SELECT depends_on FROM dependencies WHERE task_id = ?", taskId);
}

function dependentsOf(store: Store, taskId: number): number[] {
  return store.column("SELECT task_id FROM dependencies WHERE depends_on = ?", taskId);
}

/** The first `limit` dependencies that are neither done, cancelled nor deleted. */
export function blockersOf(store: Store, taskId: number, limit = -1): number[] {
  return store.column(
    `SELECT t.id FROM dependencies d JOIN tasks t ON t.id = d.depends_on
     WHERE d.task_id = ? AND t.status NOT IN ('done', 'cancelled') AND t.deleted_at IS NULL LIMIT ?`,
    taskId,
    limit,
  );
}

/** The cycle that would close if `taskId` depended on `wanted`, from the task back to itself; null if none. */
function findCycle(store: Store, taskId: number, wanted: Set<number>): number[] | null {
  const reachedFrom = new Map<number, number | null>([[taskId, null]]);
  for (const id of reachedFrom.keys()) {
    if (wanted.has(id)) {
      const cycle = [taskId];
      for (let at: number | null = id; at !== null; at = reachedFrom.get(at) ?? null) cycle.push(at);
      return cycle;
    }
    for (const next of dependentsOf(store, id)) if (!reachedFrom.has(next)) reachedFrom.set(next, id);
  }
  return null;
}

/** Replaces a task's dependencies. Refuses unknown tasks, those of other projects, and cycles. */
export function setDependencies(store: Store, taskId: number, ids: number[]): void {
  store.transaction(() => {
    const json = JSON.stringify(ids);
    const [missing] = store.column<number>(
      `SELECT value FROM json_each(?1) WHERE NOT EXISTS (
         SELECT 1 FROM tasks WHERE id = value AND project_id = (SELECT project_id FROM tasks WHERE id = ?2))`,
      json,
      taskId,
    );
    if (missing !== undefined) {
      throw new FridayError("not_found", `depends_on names task ${missing}, which is not in this project.`, {
        remedies: [remedy("See the ids", "list_tasks")],
      });
    }
    const cycle = findCycle(store, taskId, new Set(ids));
    if (cycle) {
      const path = cycle.join(" -> ");
      throw new FridayError("invalid", `depends_on would make the cycle ${path}. Remove one of these dependencies.`);
    }
    store.run(
      "DELETE FROM dependencies WHERE task_id = ?1 AND depends_on NOT IN (SELECT value FROM json_each(?2))",
      taskId,
      json,
    );
    store.run("INSERT OR IGNORE INTO dependencies SELECT ?, value FROM json_each(?)", taskId, json);
  });
}
