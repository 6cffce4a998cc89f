import { Buffer } from "node:buffer";
import { FridayError } from "../model/errors.ts";
import { copiedFiles, normalEntry } from "./copies.ts";
import type { Draft } from "./draft_index.ts";
import { listNames, quote, updateIndex } from "./names.ts";
import { git } from "./run.ts";
import { unstageSetupOutput } from "./setup_output.ts";

const NESTING = 8;

/**
 * Stages the worktree as it stands, less ignored and copied files, and gives its tree.
 *
 * `git add` will not do: it starts git inside each submodule, under a configuration that an agent can write.
 */
export async function snapshot(
  draft: Draft,
  { copy = [], trackedOnly = false }: { copy?: string[]; trackedOnly?: boolean } = {},
): Promise<string> {
  const copies = new Set(
    [...copiedFiles(draft), ...copy.map(normalEntry)].map((it) => Buffer.from(it).toString("latin1")),
  );
  for (let depth = 0; depth < NESTING; depth++) {
    const [changes, others] = await Promise.all([
      listNames(draft, ["diff-files", "-z", "--name-status", "--ignore-submodules=dirty"]),
      trackedOnly ? [] : listNames(draft, ["ls-files", "-z", "--others", "--exclude-standard"]),
    ]);
    const removed: string[] = [];
    const present = others.filter((name) => !name.endsWith("/") && !copies.has(name));
    for (let at = 0; at < changes.length; at += 2) {
      (changes[at] === "D" ? removed : present).push(changes[at + 1] ?? "");
    }
    await updateIndex(draft, ["--force-remove", "--stdin"], removed.map(quote));
    await updateIndex(draft, ["--add", "--remove", "--replace", "--stdin"], present.map(quote));

    // Git lists a nested repository as `name/` and would record only a pointer to it. Once the index has any
    // entry below it, it counts as a plain folder; the next round finds its files and drops the stand-in.
    const nested = others.filter((name) => name.endsWith("/"));
    if (nested.length === 0) {
      await unstageSetupOutput(draft);
      return await git(draft, ["write-tree"]);
    }
    const empty = await git(draft, ["hash-object", "-w", "--stdin"]);
    const standIns = nested.map((name) => `100644 ${empty}\t${quote(name + crypto.randomUUID())}`);
    await updateIndex(draft, ["--add", "--replace", "--index-info"], standIns);
  }
  const remedy = "Remove the inner .git folders.";
  throw new FridayError("conflict", `${draft.cwd} holds repositories nested over ${NESTING} deep. ${remedy}`);
}
