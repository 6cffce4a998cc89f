import { join, sep } from "node:path";
import { FridayError, messageOf } from "../model/errors.ts";
import { exists, readRecord, unlessMissing } from "../system/files.ts";
import type { Home } from "../system/home.ts";
import { nameFiles } from "./names.ts";
import { sharedGitDir } from "./repository.ts";
import { git, gitFields } from "./run.ts";
import { worktreeOn } from "./worktree.ts";

/** A step forward for one of the user's branches. */
export interface Advance {
  repository: string;
  branch: string;
  from: string;
  to: string;
  /** The folder in which the branch is checked out, if it is. */
  checkout: string | null;
}

/** Where `branch` is checked out. Refuses a branch that cannot be moved now. */
export async function findHolder(repository: string, branch: string, home: Home): Promise<string | null> {
  const shared = await sharedGitDir(repository);
  const linked = unlessMissing(() => [...Deno.readDirSync(join(shared, "worktrees"))]) ?? [];
  for (const gitDir of [shared, ...linked.map(({ name }) => join(shared, "worktrees", name))]) {
    const rebased = ["rebase-merge", "rebase-apply"].map((name) => readRecord(join(gitDir, name, "head-name")));
    if (rebased.includes(`refs/heads/${branch}`)) {
      throw new FridayError("conflict", `${branch} is being rebased. Finish or abort the rebase, then merge again.`);
    }
  }
  const holder = await worktreeOn(repository, branch, home);
  if (holder === undefined || !exists(holder)) return null;
  if (holder.startsWith((unlessMissing(() => Deno.realPathSync(home.worktrees)) ?? home.worktrees) + sep)) {
    throw new FridayError("conflict", `${branch} is checked out in a task's worktree, ${holder}. Merge into another.`);
  }
  // For a submodule, the list gives its git folder in place of its checkout.
  return holder === shared ? repository : holder;
}

/** The files that differ between `from` and `to`, each with git's letter for how. */
export async function touchedFiles({ repository, from, to }: Advance): Promise<Map<string, string>> {
  const fields = await gitFields(repository, ["diff-tree", "-r", "-z", "--no-renames", "--name-status", from, to]);
  return new Map(Array.from({ length: fields.length / 2 }, (_, n) => [fields[2 * n + 1] ?? "", fields[2 * n] ?? ""]));
}

/** Refuses, by file name, an advance that would reach the user's edited, untracked or ignored files. */
export async function requireClearWay(advance: Advance): Promise<void> {
  const { checkout, branch } = advance;
  if (checkout === null) return;
  const [touched, status] = await Promise.all([
    touchedFiles(advance),
    gitFields(checkout, ["status", "--porcelain", "-z", "-uno", "--no-renames", "--ignore-submodules=dirty"]),
  ]);
  const edited = new Set(status.map((line) => line.slice(3)));
  // Where case is ignored, the file at a new name may be the one that is being renamed.
  const leaving = new Set([...touched].filter(([, how]) => how === "D").map(([path]) => path.toLowerCase()));
  const occupied = (path: string): boolean =>
    unlessMissing(() => Deno.lstatSync(join(checkout, path)))?.isDirectory === false &&
    !leaving.has(path.toLowerCase());
  const blocked = [...touched].filter(([path, how]) => edited.has(path) || (how === "A" && occupied(path)));
  if (blocked.length === 0) return;
  throw new FridayError(
    "conflict",
    `${branch} is checked out in ${checkout}, where your uncommitted work is in the way: ` +
      `${nameFiles(blocked.map(([path]) => path))}. Commit, stash or move it, then merge again.`,
  );
}

/**
 * Moves the branch, and its checkout with it, unless it has moved since `from`. Git runs in a session of its own and
 * is not cancelled, so it completes even if this process is killed.
 */
export async function advanceBranch(advance: Advance, onStart: (pid: number) => void): Promise<void> {
  const { repository, branch, from, to, checkout } = advance;
  if (checkout === null) {
    const args = ["update-ref", "-m", "friday-dev: merge", `refs/heads/${branch}`, to, from];
    return void await git(repository, args, { onStart });
  }
  const at = {
    cwd: checkout,
    config: { [`branch.${branch}.mergeOptions`]: "" },
    env: { GIT_REFLOG_ACTION: "friday-dev: merge" },
  };
  const flags = ["--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures"];
  await git(at, ["merge", ...flags, to], { onStart }).catch((cause) => {
    throw new FridayError("conflict", `${branch} could not be moved in ${checkout}. ${messageOf(cause)}`, { cause });
  });
}
