import { FridayError } from "../model/errors.ts";
import { planHolding } from "../store/plans.ts";
import { activeRuns } from "../store/runs.ts";
import type { Store } from "../store/store.ts";

/** Refuses to `verb` a task that a run or a plan is working on. */
export function requireIdle(store: Store, taskId: number, verb: string): void {
  const refusal = (cause: string): FridayError =>
    new FridayError("conflict", `Cannot ${verb} task ${taskId}: ${cause}`);
  const [run] = activeRuns(store, taskId);
  if (run) {
    throw refusal(`run ${run.id} is active (${run.status}). Wait for it with get_run, or stop it with stop_agent.`);
  }
  const plan = planHolding(store, taskId);
  if (plan !== undefined) {
    throw refusal(`plan ${plan} is going to run it. Wait for the plan, or stop it with stop_agent.`);
  }
}
