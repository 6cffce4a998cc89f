import { resolveBase } from "../../git/repository.ts";
import { FridayError } from "../../model/errors.ts";
import { LIMITS } from "../../model/limits.ts";
import type { Run } from "../../model/run.ts";
import { getRun, latestRun, updateRun, workspaceOf } from "../../store/runs.ts";
import { RUN_MARKER } from "../../system/environment.ts";
import type { App } from "../app.ts";
import { recoverRuns } from "../recover.ts";
import { chooseFinishedWork } from "./candidate.ts";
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

async function retarget(app: App, run: Run, into: string | undefined): Promise<Run> {
  if (into === undefined || into === run.base_branch) return run;
  if (run.merged_commit !== null) {
    const remedy = `Merge that branch into ${into} with git.`;
    throw new FridayError("conflict", `Run ${run.id} is already merged into ${run.base_branch}. ${remedy}`);
  }
  await resolveBase(workspaceOf(app.store, run).repository, into);
  updateRun(app.store, run.id, { base_branch: into });
  return getRun(app.store, run.id);
}

/** Lands the work that a caller names, by the method that it asks for. */
export async function mergeTask(app: App, { method = "squash", into, ...request }: MergeRequest): Promise<Merged> {
  if (app.env[RUN_MARKER] !== undefined) throw new FridayError("denied", "An agent cannot merge. A person will.");
  await recoverRuns(app);
  const run = await retarget(app, chooseFinishedWork(app.store, request), into);
  if (method !== "pull-request") {
    return { ...await mergeRun(app, run, { ...request, method }), branch: run.base_branch ?? "", run_id: run.id };
  }
  if (run.merged_commit !== null) {
    const remedy = "Push that branch instead.";
    throw new FridayError("conflict", `Run ${run.id} is already merged into ${run.base_branch}. ${remedy}`);
  }
  return { ...await publishRun(app, run, request), branch: run.branch, run_id: run.id };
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
