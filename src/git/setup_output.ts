/** What `setup` changes in files that git does not ignore. It stays out of commits until somebody changes it further. */
import { join } from "node:path";
import { readRecord, replaceFile } from "../system/files.ts";
import type { Checkout } from "./checkout.ts";
import type { Range } from "./diff.ts";
import { listNames, quote, updateIndex } from "./names.ts";

const RECORD = "friday-setup-output";

/** A file's index entry before and after a change, as `--index-info` takes it. Mode 0 stands for no file. */
export interface Change {
  /** In git's quotes. */
  name: string;
  before: string;
  after: string;
}

/** The entry before `setup`, by the entry after it. Version 0.1.0 noted only the one after. */
function readOutput({ gitDir }: Checkout): Map<string, string | undefined> {
  const lines = readRecord(join(gitDir, RECORD))?.split("\n") ?? [];
  return new Map(lines.map((line) => line.split("\0") as [string, string | undefined]));
}

async function compare(at: Checkout, command: string, args: string[]): Promise<Change[]> {
  const fields = await listNames(at, [command, "-z", "--no-renames", ...args]);
  return Array.from({ length: fields.length / 2 }, (_, n) => {
    const [oldMode, newMode, oldId, newId] = (fields[2 * n] ?? "").slice(1).split(" ");
    const name = quote(fields[2 * n + 1] ?? "");
    return { name, before: `${oldMode} ${oldId}\t${name}`, after: `${newMode} ${newId}\t${name}` };
  });
}

export async function changesBetween(checkout: Checkout, { base, head }: Range): Promise<Change[]> {
  return base === head ? [] : await compare(checkout, "diff-tree", ["-r", base, head]);
}

export function recordSetupOutput(checkout: Checkout, changes: Change[]): void {
  if (changes.length === 0) return;
  const entries = [...readOutput(checkout), ...changes.map(({ after, before }) => [after, before])];
  replaceFile(join(checkout.gitDir, RECORD), entries.map((entry) => entry.filter(Boolean).join("\0")).join("\n"));
}

/** Takes out of the index each change that is still exactly as `setup` made it. */
export async function unstageSetupOutput(draft: Checkout): Promise<void> {
  const made = readOutput(draft);
  if (made.size === 0) return;
  const staged = (await compare(draft, "diff-index", ["--cached", "HEAD", "--"])).filter(({ after }) =>
    made.has(after)
  );
  await updateIndex(draft, ["--index-info"], staged.map(({ after, before }) => made.get(after) ?? before));
}
