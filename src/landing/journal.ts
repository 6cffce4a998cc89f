/** Git cannot move a branch and the files of its checkout in one step, so a landing is written down before it begins. */
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Advance, advanceBranch } from "../git/advance.ts";
import { branchTip, contains } from "../git/repository.ts";
import { releaseLocks, restoreFiles } from "../git/undo_advance.ts";
import { lockRepository, repositoryKey } from "../git/worktree.ts";
import { FridayError } from "../model/errors.ts";
import { exists, readRecord, removeAll, replaceFile } from "../system/files.ts";
import type { Home } from "../system/home.ts";
import { identify, livePid } from "../system/identity.ts";
import type { LockOptions } from "../system/lock.ts";

function journalPath(home: Home, repository: string): string {
  return join(home.root, "merges", repositoryKey(repository));
}

export async function branchHas(
  repository: string,
  { branch, commit }: { branch: string; commit: string },
): Promise<boolean> {
  const tip = await branchTip(repository, branch);
  return tip !== null && (tip === commit || await contains(repository, tip, commit).catch(() => false));
}

/** Puts back the files of a landing that was cut short, unless it had moved the branch. Then it says so. */
async function settle(home: Home, repository: string, { killed }: { killed: boolean }): Promise<boolean> {
  const path = journalPath(home, repository);
  const advance: Advance & { started: number } | null = JSON.parse(readRecord(path) ?? "null");
  if (advance === null) return false;
  while (livePid(readRecord(`${path}.git`) ?? null) !== null) await sleep(20);
  const { branch, from, to } = advance;
  const checkout = advance.checkout !== null && exists(advance.checkout) ? advance.checkout : null;
  if (killed) await releaseLocks({ ...advance, checkout }, advance.started);
  const landed = await branchHas(repository, { branch, commit: to });
  if (!landed && checkout !== null && await branchTip(repository, branch) === from) {
    await restoreFiles({ ...advance, checkout });
  }
  for (const file of [path, `${path}.git`]) removeAll(file);
  return landed;
}

/** Moves the branch. It throws unless git itself then shows the commit on that branch. */
export async function moveBranch(home: Home, advance: Advance): Promise<void> {
  const path = journalPath(home, advance.repository);
  replaceFile(path, JSON.stringify({ ...advance, started: Date.now() }));
  let failure: unknown = new FridayError("conflict", `${advance.branch} was changed during the merge. Merge again.`);
  await advanceBranch(advance, (pid) => Deno.writeTextFileSync(`${path}.git`, identify(pid) ?? ""))
    .catch((error) => failure = error);
  // A git that gave up has released its locks, so any that is there is the user's. It may have left files.
  if (!await settle(home, advance.repository, { killed: false })) throw failure;
}

/** Waits for the repository's turn to merge, and settles whatever a crash left of the last one. */
export async function lockMerges(home: Home, repository: string, options: LockOptions): Promise<Disposable> {
  using stack = new DisposableStack();
  stack.use(await lockRepository(repository, { ...options, home, what: "merge" }));
  await settle(home, repository, { killed: true });
  return stack.move();
}
