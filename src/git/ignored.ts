/** The files of a worktree that git ignores, and so no commit holds. */
import { join } from "node:path";
import { readRecord, replaceFile, unlessMissing } from "../system/files.ts";
import type { Checkout } from "./checkout.ts";
import { copiedFiles } from "./copies.ts";
import { DEPENDENCY_NAMES, dependencyFolders } from "./dependency_folders.ts";
import { gitFields } from "./run.ts";

const RECORD = "friday-made";

/** By name: the time up to which a file's contents can be made again, or null if they always can. */
type Made = Record<string, number | null>;

function readMade({ gitDir }: Checkout): Made {
  return JSON.parse(readRecord(join(gitDir, RECORD)) ?? "{}");
}

/** Every file that the index lacks, ignored or not, but for dependencies and caches. */
export async function untrackedFiles(checkout: Checkout): Promise<string[]> {
  const skipped = [...DEPENDENCY_NAMES, ".DS_Store"].map((name) => `--exclude=${name}`);
  const files = await gitFields(checkout, ["ls-files", "-z", "--others", ...skipped]);
  const folderOf = dependencyFolders(files);
  return files.filter((file) => folderOf(file) === undefined);
}

function changedAt({ cwd }: Checkout, file: string): number {
  return unlessMissing(() => Deno.lstatSync(join(cwd, file)))?.mtime?.getTime() ?? 0;
}

/** Notes that `files` can be made again: as they are now, since `setup` made them, or `always`, since a check does. */
export function recordMade(checkout: Checkout, files: string[], { always = false } = {}): void {
  if (files.length === 0) return;
  const made = Object.fromEntries(files.map((file) => [file, always ? null : changedAt(checkout, file)]));
  replaceFile(join(checkout.gitDir, RECORD), JSON.stringify({ ...readMade(checkout), ...made }));
}

/** The files that neither the index, `copy`, `setup` nor a check accounts for. After a commit, git ignores them all. */
export async function unaccountedFiles(checkout: Checkout): Promise<string[]> {
  const [made, copies] = [new Map(Object.entries(readMade(checkout))), new Set(copiedFiles(checkout))];
  return (await untrackedFiles(checkout)).filter((file) => {
    const until = made.get(file);
    return !copies.has(file) && (until === undefined || (until !== null && changedAt(checkout, file) > until));
  });
}
