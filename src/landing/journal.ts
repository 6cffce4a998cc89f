import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { App } from "../app.ts";
import { type Advance, advanceBranch } from "../git/advance.ts";
import { branchTip, contains } from "../git/repository.ts";
import { releaseLocks, restoreFiles } from "../git/undo_advance.ts";
import { lockRepository, repositoryKey } from "../git/worktree.ts";
import { type CheckResult, isActive, type Run } from "../model/run.ts";
import { runsOnBranch } from "../review/range.ts";
import { getRun, updateRun } from "../store/runs.ts";
import { moveTask } from "../store/tasks.ts";
import { exists, readRecord, removeAll, replaceFile } from "../system/files.ts";
import { identify, livePid } from "../system/identity.ts";

/** A merge that is ready to land. */
export interface Landing extends Advance {
  run_id: number;
  /** The head of the task's branch that went into it. */
  head: string;
  /** The check that `to` passed, if it needed one of its own. */
  check?: CheckResult;
}

/** The branch and the store cannot change in one step, so a landing is written down before either does. */
function journalPath(app: App, repository: string): string {
  return join(app.home.root, "merges", repositoryKey(repository));
}

/** Marks the run merged, and its task done unless a follow-up has begun meanwhile. */
export function recordMerge(
  { store }: App,
  { run_id, head, to, check }: Pick<Landing, "run_id" | "head" | "to" | "check">,
): void {
  store.transaction(() => {
    const run = getRun(store, run_id);
    updateRun(store, run_id, { merged_commit: to, commit: head, conflict: null, check });
    const busy = (other: Run): boolean => other.id !== run_id && isActive(other);
    if (!runsOnBranch(store, run).some(busy)) {
      moveTask(store, run.task_id, "done", ["todo", "in_progress", "in_review"]);
    }
  });
}

/** Moves the branch and records the merge. */
export async function land(app: App, landing: Landing): Promise<void> {
  const path = journalPath(app, landing.repository);
  replaceFile(path, JSON.stringify({ ...landing, started: Date.now() }));
  try {
    await advanceBranch(landing, (pid) => Deno.writeTextFileSync(`${path}.git`, identify(pid) ?? ""));
  } catch (error) {
    // A git that gave up has released its locks, so any that is there is the user's. It may have left files.
    if (await settle(app, landing.repository, { killed: false }).catch(() => false)) return;
    throw error;
  }
  recordMerge(app, landing);
  for (const file of [path, `${path}.git`]) removeAll(file);
}

/** Completes or undoes a landing that was cut short. True if it had landed. */
async function settle(
  app: App,
  repository: string,
  { killed, signal }: { killed: boolean; signal?: AbortSignal },
): Promise<boolean> {
  const path = journalPath(app, repository);
  const landing: Landing & { started: number } | null = JSON.parse(readRecord(path) ?? "null");
  if (landing === null) return false;
  while (livePid(readRecord(`${path}.git`) ?? null) !== null) await sleep(20, undefined, { signal });
  const checkout = landing.checkout !== null && exists(landing.checkout) ? landing.checkout : null;
  if (killed) await releaseLocks({ ...landing, checkout }, landing.started);
  const tip = await branchTip(repository, landing.branch);
  const landed = tip !== null && await contains(repository, tip, landing.to);
  if (landed) recordMerge(app, landing);
  else if (tip === landing.from && checkout !== null) await restoreFiles({ ...landing, checkout });
  for (const file of [path, `${path}.git`]) removeAll(file);
  return landed;
}

/** Waits for the repository's turn to merge, and settles whatever a crash left of the last one. */
export async function lockMerges(app: App, repository: string, signal?: AbortSignal): Promise<Disposable> {
  using stack = new DisposableStack();
  stack.use(await lockRepository(repository, { home: app.home, what: "merge", signal }));
  await settle(app, repository, { killed: true, signal });
  return stack.move();
}
