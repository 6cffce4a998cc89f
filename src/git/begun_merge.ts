import { join } from "node:path";
import { readRecord, removeAll, replaceFile } from "../system/files.ts";
import type { Checkout } from "./checkout.ts";
import { draftIndex } from "./draft_index.ts";
import { mergeTree } from "./merge_tree.ts";
import { git } from "./run.ts";
import { unstageSetupOutput } from "./setup_output.ts";
import { snapshot } from "./snapshot.ts";
import { passingCommit } from "./write_commit.ts";

const INTENT = "friday-merge";

/** The commit that is being merged into the checkout, if any. */
export function mergeHead({ gitDir }: Checkout): string | undefined {
  return readRecord(join(gitDir, "MERGE_HEAD"))?.split("\n")[0];
}

/** Writes the merged `tree` to a checkout whose work is all committed. The next commit has `commit` as a parent. */
export async function startMerge(
  checkout: Checkout,
  { tree, commit }: { tree: string; commit: string },
): Promise<void> {
  replaceFile(join(checkout.gitDir, INTENT), `${tree} ${commit}`);
  await resumeMerge(checkout);
}

/** Completes a `startMerge`, also one that was cut short. Half of its files, once committed, would undo the base's changes. */
export async function resumeMerge(checkout: Checkout): Promise<void> {
  const [tree, commit] = readRecord(join(checkout.gitDir, INTENT))?.split(" ") ?? [];
  if (tree === undefined) return;
  // Git refuses to write over a file that is edited while it works.
  await writeMerge(checkout, tree).catch(() => writeMerge(checkout, tree));
  replaceFile(join(checkout.gitDir, "MERGE_HEAD"), `${commit}\n`);
  removeAll(join(checkout.gitDir, INTENT));
}

/** Brings the files from HEAD, or from part of the way, to `tree`. What the person has edited meanwhile is merged in. */
async function writeMerge(checkout: Checkout, tree: string): Promise<void> {
  const at = { cwd: checkout.repository };
  using draft = draftIndex(checkout);
  const files = await snapshot(draft, { withSetupOutput: true });
  await unstageSetupOutput(draft);
  const [edited, start] = await Promise.all([git(draft, ["write-tree"]), git(checkout, ["rev-parse", "HEAD"])]);
  const [head = "", target = ""] = await Promise.all([edited, tree].map((it) => passingCommit(at, it, [start])));
  const merged = await mergeTree(at, { start, head, target });
  if (edited !== files) await git(draft, ["read-tree", "--reset", files]);
  await git(draft, ["update-index", "-q", "--ignore-submodules", "--refresh"], { allow: [1] });
  await git(draft, ["read-tree", "-m", "-u", files, merged.tree]);
  draft.keep();
}

export function endMerge({ gitDir }: Checkout): void {
  for (const name of ["MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "AUTO_MERGE"]) removeAll(join(gitDir, name));
}

/** The files of `tree` with more conflict markers than they have in its `parents`. */
export async function markedFiles(repository: string, tree: string, parents: string[]): Promise<string[]> {
  const count = async (of: string): Promise<Map<string, number>> => {
    const args = ["grep", "--no-color", "-I", "-z", "--count", "-E", "^(<{7}|>{7}) ", of, "--"];
    const text = await git(repository, args, { allow: [1] });
    return new Map([...text.matchAll(/[0-9a-f]+:([^\0]+)\0(\d+)\n?/g)].map(([, file = "", n]) => [file, Number(n)]));
  };
  const [now, before] = await Promise.all([count(tree), Promise.all(parents.map(count))]);
  return [...now].filter(([file, n]) => before.every((had) => n > (had.get(file) ?? 0))).map(([file]) => file);
}
