import { join } from "node:path";
import type { CleanCheckout } from "../executor/clean_checkout.ts";
import { announce } from "../executor/events.ts";
import { draftIndex } from "../git/draft_index.ts";
import { type Hook, makeHookRepository } from "../git/hook_repository.ts";
import { git } from "../git/run.ts";
import { snapshot } from "../git/snapshot.ts";
import type { NewCommit } from "../git/write_commit.ts";
import { FridayError } from "../model/errors.ts";
import type { MergeMethod } from "../model/merge.ts";
import { Tail } from "../model/tail.ts";
import { fence } from "../model/text.ts";
import { confine } from "../sandbox/confine.ts";
import { runCommand } from "../system/command.ts";
import { readPlainFile } from "../system/files.ts";
import { type Attempt, openHookCheckout, overruling } from "./attempt.ts";

const OUTPUT_LENGTH = 6_000;

/** The hooks that can veto or reword a commit, in the order in which they run. */
export function commitHookNames(method: MergeMethod): string[] {
  return [...method === "merge" ? ["pre-merge-commit"] : [], "pre-commit", "prepare-commit-msg", "commit-msg"];
}

/**
 * Runs one of the user's hooks, and throws its output if it fails. The script is the user's, but what it calls
 * (`npm test`, a linter's config) is the agent's, so it is confined as the check is.
 */
export async function runHook(
  attempt: Attempt,
  clean: CleanCheckout,
  { hook, args, stdin }: { hook: Hook; args: string[]; stdin?: string },
): Promise<void> {
  const { confinement, signal, spareGitDir } = clean;
  const { gitMinutes } = confinement.settings.config.timeouts;
  const output = new Tail(OUTPUT_LENGTH);
  const onLine = (line: string): void => output.add(clean.masker.text(line));
  announce(clean, `Running your ${hook.name} hook`);
  const env = { GIT_EDITOR: ":", GIT_LFS_SKIP_PUSH: "1" };
  // Like git, the shell runs a script that has no `#!` line.
  const line = { command: "/bin/sh", args: ["-c", '"$@"', "sh", hook.path, ...args] };
  const spawn = await confine(line, confinement, { readable: hook.readable, writable: [spareGitDir], env });
  const options = { stdin, signal, timeoutMs: gitMinutes * 60_000, onStdout: onLine, onStderr: onLine };
  const { code, timedOut } = await runCommand(spawn, options);
  signal?.throwIfAborted();
  if (code === 0) return;
  const how = timedOut ? `took over ${gitMinutes} minutes (timeouts.gitMinutes)` : `failed with status ${code}`;
  throw new FridayError(
    "conflict",
    `Your ${hook.name} hook ${how}, so nothing was changed. Fix what it reports and try again. It ran in the ` +
      `sandbox, where "setup" installs the project's tools and sandbox.readable opens other files.\n\n${
        fence(output.text)
      }`,
    { remedies: [overruling(attempt, "hooks")] },
  );
}

/** Puts `commit`, whose files `passing` has, through the user's hooks. They may reword it and reformat its files. */
export async function runCommitHooks(
  attempt: Attempt,
  hooks: Hook[],
  { commit, passing }: { commit: NewCommit; passing: string },
): Promise<NewCommit> {
  await using clean = await openHookCheckout(attempt, passing);
  const { checkout, spareGitDir: folder } = clean;
  const { branch } = attempt.merge;
  // What setup has changed is no part of the commit.
  await git(checkout, ["read-tree", "--reset", "-u", passing]);
  const [head = "", merged] = commit.parents;
  await makeHookRepository(checkout, { folder, branch, head });
  const file = join(folder, "COMMIT_EDITMSG");
  Deno.writeTextFileSync(file, `${commit.message}\n`);
  if (merged !== undefined) Deno.writeTextFileSync(join(folder, "MERGE_HEAD"), `${merged}\n`);
  const argsOf: Record<string, string[]> = {
    "prepare-commit-msg": [file, merged === undefined ? "message" : "merge"],
    "commit-msg": [file],
  };
  for (const hook of hooks) await runHook(attempt, clean, { hook, args: argsOf[hook.name] ?? [] });

  const message = readPlainFile(file);
  if (!message) throw new FridayError("conflict", "Your hooks left no commit message, so nothing was changed.");
  // The hooks' repository is theirs to corrupt, so the files are read again through our own.
  using draft = draftIndex(checkout);
  return { ...commit, message, tree: await snapshot(draft, { trackedOnly: true }) };
}
