import type { App } from "../app.ts";
import { getRun, updateRun } from "../store/runs.ts";
import { livePid } from "../system/identity.ts";
import { type Ending, endRun } from "./end_run.ts";
import { dispatch } from "./queue.ts";

const LANDING_ATTEMPTS = 5;

export const INTERRUPTED: Ending = {
  status: "interrupted",
  error: "The run's process was ended from outside. Its files are kept: run the task again to carry on.",
};

/** Ends the runs whose supervisor has died, and starts what is queued. Call it before reading runs. */
export async function recoverRuns(app: App): Promise<void> {
  const { store } = app;
  // One row stands for all the runs that wait, of which a plan may have thousands.
  const active = store.all<{ id: number; supervisor: string | null; marker: string }>(
    `SELECT id, supervisor, marker FROM runs INDEXED BY supervised_runs
     WHERE status IN ('queued', 'running') AND supervisor IS NOT NULL
     UNION ALL SELECT * FROM (
       SELECT id, supervisor, marker FROM runs INDEXED BY active_runs
       WHERE status IN ('queued', 'running') AND supervisor IS NULL LIMIT 1)`,
  );
  const dead = active.filter(({ supervisor }) => supervisor !== null && livePid(supervisor) === null);
  for (const { id, supervisor, marker } of dead) {
    const { clearRemains } = await import("../executor/confinement.ts");
    store.transaction(() => {
      const run = getRun(store, id);
      if (run.supervisor !== supervisor) return;
      clearRemains(app.home, marker);
      // The agent has finished and only the merge was cut short, so only that is done again.
      if (run.outcome && run.attempts < LANDING_ATTEMPTS) updateRun(store, id, { status: "queued", supervisor: null });
      else endRun(app, id, run.stop_requested ? { status: "stopped" } : INTERRUPTED);
    });
  }
  if (dead.length > 0 || active.some(({ supervisor }) => supervisor === null)) dispatch(app);
}
