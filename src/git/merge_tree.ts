import { FridayError } from "../model/errors.ts";
import { contains } from "./repository.ts";
import { passingCommit } from "./write_commit.ts";
import { git, type Place, runGit } from "./run.ts";

export interface MergedTree {
  /** With conflict markers in it, if there are conflicts. */
  tree: string;
  conflicts: string[];
}

const USAGE = 129;

/**
 * Merges the work from `start` to `head` with `target`, in the object store alone. `at` is the user's checkout, so
 * that attributes and merge drivers are the user's.
 */
export async function mergeTree(
  at: Place,
  { start, head, target }: { start: string; head: string; target: string },
): Promise<MergedTree> {
  if (!await contains(at, target, start)) {
    // The target was rewritten since the work began. A plain merge would bring back the commits that it dropped.
    target = await passingCommit(at, `${target}^{tree}`, [target, start]);
  }
  const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", head, target];
  const { code, stdout, stderr } = await runGit(at, args, { allow: [1, USAGE] });
  if (code === USAGE) throw new FridayError("unavailable", "Merging needs git 2.38 or later. Upgrade git.");
  const [tree, ...conflicts] = stdout.toString().split("\0").filter(Boolean);
  if (tree === undefined) throw new FridayError("unavailable", `git merge-tree failed: ${stderr}`);
  // A clash between folder renames belongs to no one file.
  return { tree, conflicts: code === 1 && conflicts.length === 0 ? ["(a renamed folder)"] : conflicts };
}

/** Whether `target` has all the work from `start` to `head`, however it got there: it may have been squashed. */
export async function absorbs(
  repository: string,
  work: { start: string; head: string; target: string },
): Promise<boolean> {
  if (await contains(repository, work.target, work.head)) return true;
  const { tree, conflicts } = await mergeTree({ cwd: repository }, work);
  return conflicts.length === 0 && tree === await git(repository, ["rev-parse", `${work.target}^{tree}`]);
}
