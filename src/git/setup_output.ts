import { join } from "node:path";
import { readRecord, replaceFile } from "../system/files.ts";
import type { Checkout } from "./checkout.ts";
import type { Range } from "./diff.ts";
import { listNames, quote, updateIndex } from "./names.ts";

const RECORD = "friday-setup-output";

function readOutput({ gitDir }: Checkout): string[] {
  return readRecord(join(gitDir, RECORD))?.split("\n") ?? [];
}

/** Each differing file's index entry before and after, as `--index-info` takes it. Mode 0 stands for no file. */
async function compare(at: Checkout, command: string, args: string[]): Promise<{ before: string; after: string }[]> {
  const fields = await listNames(at, [command, "-z", "--no-renames", ...args]);
  return Array.from({ length: fields.length / 2 }, (_, n) => {
    const [oldMode, newMode, oldId, newId] = (fields[2 * n] ?? "").slice(1).split(" ");
    const name = quote(fields[2 * n + 1] ?? "");
    return { before: `${oldMode} ${oldId}\t${name}`, after: `${newMode} ${newId}\t${name}` };
  });
}

/** Notes that `setup` made the difference between two trees. */
export async function recordSetupOutput(checkout: Checkout, { base, head }: Range): Promise<void> {
  if (base === head) return;
  const made = (await compare(checkout, "diff-tree", ["-r", base, head])).map(({ after }) => after);
  replaceFile(join(checkout.gitDir, RECORD), [...readOutput(checkout), ...made].join("\n"));
}

/** Takes out of the index each change that is still exactly as `setup` made it. */
export async function unstageSetupOutput(draft: Checkout): Promise<void> {
  const made = new Set(readOutput(draft));
  if (made.size === 0) return;
  const staged = await compare(draft, "diff-index", ["--cached", "HEAD", "--"]);
  await updateIndex(draft, ["--index-info"], staged.filter(({ after }) => made.has(after)).map(({ before }) => before));
}
