import type { App } from "../app.ts";
import { announce, emit, type Sink } from "../executor/events.ts";
import { isActive, type Outcome, type Run } from "../model/run.ts";
import { activeRuns, getRun, runsOfTask, type StoredRun, updateRun } from "../store/runs.ts";
import { now, type Store } from "../store/store.ts";
import { moveTask } from "../store/tasks.ts";
import { settleStep } from "./transitions/steps.ts";

/** How a run ended. An `Outcome` will do. What is left out stays as it was. */
export interface Ending extends Partial<Omit<Outcome, "status">> {
  status: Exclude<Run["status"], "queued" | "running">;
}

/** Writes the last lines of a run's log. */
export function announceEnding(sink: Sink, { status, reason, error }: Ending): void {
  if (error) emit(sink, { type: "error", text: error });
  announce(sink, `Run ${status}${reason ? ` (${reason})` : ""}`);
}

/** What changes when a run that began with its base merged in has succeeded: its own work now starts from there. */
function mergedBase({ conflict, autonomy }: StoredRun): Partial<StoredRun> {
  return conflict === null || autonomy === "read-only" ? {} : { base_commit: conflict, conflict: null };
}

/** A task waits for review while some branch's latest run has succeeded and is not merged. Else it is to do again. */
function settleTask(store: Store, taskId: number): void {
  if (activeRuns(store, taskId).length > 0) return;
  const latest = new Map(runsOfTask(store, taskId).map((run) => [run.branch, run]));
  const reviewable = [...latest.values()].some((run) => run.status === "succeeded" && run.merged_commit === null);
  moveTask(store, taskId, reviewable ? "in_review" : "todo", ["in_progress"]);
}

/**
 * Records the end of a run, and with it what follows for its task and its plan. A run ends only once.
 * The caller then calls `dispatch`. `landingError` is why a plan's run that succeeded could not be merged.
 */
export function endRun(app: App, runId: number, ending: Ending, landingError?: string): void {
  const { store } = app;
  const { coding = true, ...fields } = ending;
  store.transaction(() => {
    if (!isActive(getRun(store, runId))) return;
    // A run that never reached a commit leaves its branch as it found it.
    const kept = fields.commit
      ? {}
      : { commit: undefined, changed_files: undefined, insertions: undefined, deletions: undefined };
    const resolved = ending.status === "succeeded" && landingError === undefined
      ? mergedBase(getRun(store, runId))
      : {};
    updateRun(store, runId, {
      ...fields,
      ...kept,
      ...resolved,
      outcome: null,
      supervisor: null,
      waiting_for: null,
      ended_at: now(),
    });
    const run = getRun(store, runId);
    settleTask(store, run.task_id);
    if (run.plan_id !== null) settleStep(app, { ...run, plan_id: run.plan_id }, { coding, landingError });
  });
}

/** Whether the run's plan has to merge it before it ends. */
export function needsLanding(run: Run, outcome: Outcome): boolean {
  return run.plan_id !== null && outcome.status === "succeeded" && outcome.changed_files > 0;
}

/** Records the outcome of a plan's run before its merge, so that a crash costs only the merge. */
export function holdForLanding(store: Store, runId: number, outcome: Outcome): void {
  const { status: _status, coding: _coding, ...facts } = outcome;
  const run = getRun(store, runId);
  updateRun(store, runId, { ...facts, ...run.outcome === null ? mergedBase(run) : { conflict: null }, outcome });
}

/** Takes the outcome of a run that was executed elsewhere. If a plan has to merge it, a local supervisor does that. */
export function acceptOutcome(app: App, run: Run, outcome: Outcome): void {
  if (!needsLanding(run, outcome)) return endRun(app, run.id, outcome);
  holdForLanding(app.store, run.id, outcome);
  updateRun(app.store, run.id, { status: "queued", waiting_for: "its merge" });
}
