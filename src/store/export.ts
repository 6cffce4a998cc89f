import { FridayError } from "../model/errors.ts";
import type { Home } from "../system/home.ts";
import { type Archive, ARCHIVE_BYTES, RunRecord } from "./archive.ts";
import { logPath, logSize, readLog } from "./log_file.ts";
import { getPlan } from "./plans.ts";
import { listProjects } from "./projects.ts";
import { selectRuns } from "./runs.ts";
import type { Store } from "./store.ts";
import { getTask, notesOf, revisionsOf, signalOf } from "./tasks.ts";

/** The records of one project, or of all, as they stand at one moment. */
export function exportArchive(
  store: Store,
  home: Home,
  { projectId, logs }: { projectId: number | null; logs: boolean },
): Archive {
  const chosen = "?1 IS NULL OR project_id = ?1";
  const withoutId = <Row extends { id: number }>({ id: _, ...row }: Row): Omit<Row, "id"> => row;
  // A reading transaction holds up no writer, and works where nothing can be written.
  store.run("BEGIN");
  try {
    const runs = selectRuns(store, `WHERE task_id IN (SELECT id FROM tasks WHERE ${chosen}) ORDER BY id`, projectId);
    const logBytes = logs ? runs.reduce((sum, { id }) => sum + logSize(logPath(home, id)), 0) : 0;
    if (logBytes > ARCHIVE_BYTES / 2) {
      const size = `The logs take ${Math.ceil(logBytes / 2 ** 20)} MB, and an export holds ${
        ARCHIVE_BYTES >> 21
      } MB of them`;
      throw new FridayError("conflict", `${size}. Add --no-logs, or export one --project at a time.`);
    }
    const tasks = store.all<{ id: number; deleted_at: string | null }>(
      `SELECT id, deleted_at FROM tasks WHERE ${chosen} ORDER BY id`,
      projectId,
    );
    return {
      format: "friday-dev",
      version: 1,
      projects: listProjects(store).filter(({ id }) => id === (projectId ?? id)).map(withoutId),
      tasks: tasks.map(({ id, deleted_at }) => ({
        ...getTask(store, id, { deleted: true }),
        deleted_at,
        signal: signalOf(store, id) ?? undefined,
        notes: notesOf(store, id).map(withoutId),
        revisions: revisionsOf(store, id).map(withoutId),
      })),
      runs: runs.map((run) => ({
        ...Object.fromEntries(Object.entries(run).filter(([name]) => name in RunRecord.shape)) as typeof run,
        log: logs ? readLog(logPath(home, run.id), 0, { bytes: Infinity }).events : [],
      })),
      plans: store.column<number>(`SELECT id FROM plans WHERE ${chosen} ORDER BY id`, projectId).map((id) => ({
        ...getPlan(store, id),
        steps: store.all("SELECT task_id, state, run_id, error FROM steps WHERE plan_id = ?", id),
      })),
    };
  } finally {
    store.run("COMMIT");
  }
}
