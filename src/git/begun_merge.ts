import { join } from "node:path";
import { readRecord, removeAll, replaceFile } from "../system/files.ts";
import type { Checkout } from "./checkout.ts";
import { draftIndex } from "./draft_index.ts";
import { git } from "./run.ts";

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

/** Completes a `startMerge` that was cut short. Half of its files, once committed, would undo the base's changes. */
export async function resumeMerge(checkout: Checkout): Promise<void> {
  const [tree, commit] = readRecord(join(checkout.gitDir, INTENT))?.split(" ") ?? [];
  if (tree === undefined) return;
  using draft = draftIndex(checkout);
  await git(draft, ["read-tree", "--reset", "-u", tree]);
  draft.keep();
  replaceFile(join(checkout.gitDir, "MERGE_HEAD"), `${commit}\n`);
  removeAll(join(checkout.gitDir, INTENT));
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
