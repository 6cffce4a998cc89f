import type { App } from "../app.ts";
import { stopRuns } from "../lifecycle/stop_run.ts";
import { endPlan } from "../lifecycle/transitions/steps.ts";
import { getPlan } from "../store/plans.ts";

/** Stops a plan and its runs. What has landed stays on its branch. */
export async function stopPlan(app: App, planId: number): Promise<void> {
  const { store } = app;
  const running = store.transaction(() => {
    if (getPlan(store, planId).status === "running") endPlan(store, planId, { status: "stopped", error: null });
    return store.column<number>("SELECT id FROM runs WHERE plan_id = ? AND status IN ('queued', 'running')", planId);
  });
  await stopRuns(app, running);
}
