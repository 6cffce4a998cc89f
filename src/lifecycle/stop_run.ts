import type { App } from "../app.ts";
import { isActive } from "../model/run.ts";
import { getRun, updateRun } from "../store/runs.ts";
import { livePid } from "../system/identity.ts";
import { signalProcess } from "../system/process.ts";
import { endRun } from "./end_run.ts";
import { waitUntil } from "./wait.ts";

/** How long a supervisor gets to end its agent and commit the work. */
const PATIENCE_SECONDS = 20;

/** Stops runs with all their processes, keeping their work, and waits for them to end. */
export async function stopRuns(app: App, ids: number[]): Promise<void> {
  const { store } = app;
  const askedBefore = ids.filter((id) => getRun(store, id).stop_requested);
  store.transaction(() => {
    for (const run of ids.map((id) => getRun(store, id)).filter(isActive)) {
      updateRun(store, run.id, { stop_requested: 1 });
      if (run.status === "queued") endRun(app, run.id, { ...run.outcome, status: "stopped" });
    }
  });
  const ended = (): boolean => !ids.some((id) => isActive(getRun(store, id)));
  for (const [signal, seconds] of [["SIGTERM", PATIENCE_SECONDS], ["SIGKILL", 5]] as const) {
    for (const id of ids) {
      const pid = livePid(getRun(store, id).supervisor);
      if (pid !== null) signalProcess(pid, signal);
    }
    await waitUntil(app, ended, { seconds });
  }
  // A worker's run ends through the hub. If the hub or NATS is gone for good, asking twice ends it here.
  for (const id of askedBefore) if (getRun(store, id).supervisor === null) endRun(app, id, { status: "stopped" });
}
