import type { App } from "../app.ts";
import { resolveBase } from "../git/repository.ts";
import { recoverRuns } from "../lifecycle/recover.ts";
import { FridayError } from "../model/errors.ts";
import { LIMITS } from "../model/limits.ts";
import type { Run } from "../model/run.ts";
import { getRun, latestRun, updateRun, workspaceOf } from "../store/runs.ts";
import { RUN_MARKER } from "../system/environment.ts";
import { chooseFinishedWork, targetOf } from "./candidate.ts";
import { type MergeOptions, mergeRun } from "./merge.ts";
import { publishRun } from "./publish.ts";

export interface MergeRequest extends Omit<MergeOptions, "method"> {
  task_id: number;
  run_id?: number;
  method?: MergeOptions["method"] | "pull-request";
  into?: string;
}

/** `branch` is the one that got the commit, or the one that was pushed. */
export type Merged = { run_id: number; branch: string } & ({ commit: string } | { url: string });

async function landRun(app: App, run: Run, { method = "squash", ...options }: MergeRequest): Promise<Merged> {
  if (method === "pull-request") return { ...await publishRun(app, run, options), branch: run.branch, run_id: run.id };
  return { ...await mergeRun(app, run, { ...options, method }), branch: targetOf(run), run_id: run.id };
}

/** Lands the work that a caller names, by the method that it asks for. */
export async function mergeTask(app: App, request: MergeRequest): Promise<Merged> {
  const { store } = app;
  if (app.env[RUN_MARKER] !== undefined) throw new FridayError("denied", "An agent cannot merge. A person will.");
  await recoverRuns(app);
  const run = chooseFinishedWork(store, request);
  const { into = targetOf(run), method } = request;
  if (run.merged_commit !== null && (into !== run.base_branch || method === "pull-request")) {
    const remedy = "Take it on from that branch with git.";
    throw new FridayError("conflict", `Run ${run.id} is already merged into ${run.base_branch}. ${remedy}`);
  }
  if (into === run.base_branch) return await landRun(app, run, request);

  await resolveBase(workspaceOf(store, run).repository, into);
  updateRun(store, run.id, { base_branch: into, conflict: null });
  try {
    return await landRun(app, getRun(store, run.id), request);
  } catch (error) {
    // After a conflict the new target stays, since the follow-up has to merge it in.
    const { base_branch, conflict } = run;
    if (getRun(store, run.id).conflict === null) updateRun(store, run.id, { base_branch, conflict });
    throw error;
  }
}

/** The merges that have outlasted a call, by their request, until a caller has had the outcome. */
const merges = new Map<string, { merged: Promise<Merged>; stop: AbortController }>();

/**
 * `mergeTask` for a client that gives up after a minute. A long check goes on past the refusal that ends the wait,
 * and the same request again waits for that same merge.
 */
export async function mergeTaskInTime(app: App, { signal, ...request }: MergeRequest): Promise<Merged> {
  const key = JSON.stringify([
    request.task_id,
    latestRun(app.store, request.task_id)?.id,
    request.run_id,
    request.method,
    request.into,
  ]);
  let current = merges.get(key);
  let waiting = true;
  if (current === undefined) {
    const stop = new AbortController();
    const progress = (message: string): void => waiting ? request.progress?.(message) : undefined;
    merges.set(key, current = { merged: mergeTask(app, { ...request, progress, signal: stop.signal }), stop });
  }
  const { merged, stop } = current;
  const cancel = (): void => stop.abort();
  const late = Promise.withResolvers<null>();
  const timer = setTimeout(() => late.resolve(null), LIMITS.waitSeconds * 1000);
  signal?.addEventListener("abort", cancel);
  const ended = await Promise.race([merged.then(() => true, () => true), late.promise]);
  waiting = false;
  clearTimeout(timer);
  signal?.removeEventListener("abort", cancel);
  if (!ended) {
    const remedy = "Call merge_task again with the same arguments to wait for the outcome.";
    throw new FridayError("conflict", `Task ${request.task_id} is not merged yet: its merge is still going. ${remedy}`);
  }
  merges.delete(key);
  return await merged;
}
