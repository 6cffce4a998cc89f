import type { Store } from "./store.ts";
import { lastChange } from "./tasks.ts";

/** A task that has changed, itself or in its notes, its runs or its step of a plan. */
export interface Change {
  task_id: number;
  project: string;
}

const POLL_MS = 200;

/** Tells `listener` of changes made by any process, until disposed. It does not keep the process alive. */
export function watchChanges(store: Store, listener: (changes: Change[]) => void): Disposable {
  let seen = lastChange(store);
  const timer = setInterval(() => {
    let rows: (Change & { change: number })[];
    try {
      rows = store.all(
        `SELECT t.id AS task_id, p.name AS project, change FROM tasks t CROSS JOIN projects p ON p.id = project_id
         WHERE change > ? ORDER BY change`,
        seen,
      );
    } catch {
      return; // The next call that uses the store reports the fault; the next poll picks up what this one missed.
    }
    seen = rows.at(-1)?.change ?? seen;
    if (rows.length > 0) listener(rows.map(({ task_id, project }) => ({ task_id, project })));
  }, POLL_MS);
  Deno.unrefTimer(timer);
  return { [Symbol.dispose]: () => clearInterval(timer) };
}
