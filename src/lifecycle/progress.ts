import type { Run, Session } from "../model/run.ts";
import { overspend, type Usage } from "../model/usage.ts";
import { getPlan } from "../store/plans.ts";
import { getRun, totalUsage, updateRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";

export function recordSession(
  store: Store,
  runId: number,
  { agent, session }: { agent: string; session: Session },
): void {
  store.transaction(() =>
    updateRun(store, runId, { sessions: { ...getRun(store, runId).sessions, [agent]: session } })
  );
}

/** Says how a plan has passed its budget, with the remedy. Null if it is within it. */
export function planOverspend(store: Store, planId: number): string | null {
  const { budget, branch } = getPlan(store, planId);
  if (budget.costUsd === undefined && budget.tokens === undefined) return null;
  const excess = overspend(totalUsage(store, "plan_id", planId), budget);
  return excess && `The plan passed its budget: ${excess}. Start a new plan with into "${branch}" to carry on.`;
}

/** Records what a run has used so far. If that takes its plan past its budget, it says so, and the run must end. */
export function recordUsage(store: Store, run: Run, usage: Usage): string | null {
  updateRun(store, run.id, { usage });
  return run.plan_id === null ? null : planOverspend(store, run.plan_id);
}
