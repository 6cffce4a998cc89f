import { join } from "node:path";
import type { Checkout } from "../git/checkout.ts";
import { beginMerge } from "../git/commit.ts";
import { draftIndex } from "../git/draft_index.ts";
import { recordMade, unaccountedFiles, untrackedFiles } from "../git/ignored.ts";
import { nameFiles } from "../git/names.ts";
import { git } from "../git/run.ts";
import { type Change, changesBetween, recordSetupOutput } from "../git/setup_output.ts";
import { snapshot } from "../git/snapshot.ts";
import { passingCommit } from "../git/write_commit.ts";
import { messageOf } from "../model/errors.ts";
import type { Job } from "../model/job.ts";
import { folderName, stateFolder } from "../sandbox/state.ts";
import { readRecord, removeAll, replaceFile } from "../system/files.ts";
import type { Home } from "../system/home.ts";
import { runSetup, type SetupOptions } from "./check.ts";
import { openCleanCheckout, type Preparation } from "./clean_checkout.ts";
import { announce } from "./events.ts";

/** A run's worktree, ready for its processes. `created`: nobody has worked in it yet. */
export interface Entered extends Pick<SetupOptions, "confinement"> {
  checkout: Checkout;
  created: boolean;
}

/** Holds the `setup` that last succeeded in the worktree. Without it, `setup` runs again. */
function setupRecord(home: Home, worktree: string): string {
  return join(stateFolder(home, worktree), "setup");
}

export function forgetSetup(home: Home, worktree: string): void {
  removeAll(setupRecord(home, worktree));
}

/** Runs `setup` in `checkout`. Gives the tree that it began with, what it changed there, and how it failed if it did. */
async function watchSetup(
  checkout: Checkout,
  command: string,
  options: SetupOptions,
): Promise<{ base: string; changes: Change[]; failure?: { error: unknown } }> {
  // What a stopped setup has made must still be noted.
  using draft = draftIndex({ ...checkout, signal: undefined });
  const base = await snapshot(draft);
  const failure = await runSetup(command, options).then(() => undefined, (error: unknown) => ({ error }));
  return { base, failure, changes: await changesBetween(draft, { base, head: await snapshot(draft) }) };
}

/**
 * Those of `changes` that are really the work of `setup`: the person may have been editing meanwhile. When it seems to
 * change a file for the first time in a project, it runs once more, where nobody else can.
 */
async function confirmChanges(
  preparation: Preparation & { setup: string; personsCommit: boolean },
  { base, changes }: { base: string; changes: Change[] },
): Promise<Change[]> {
  const { settings: { home }, workspace: { repository }, setup, personsCommit } = preparation;
  const record = join(home.state, `${folderName(repository)}.setup`);
  const known = new Set(readRecord(record)?.split("\n"));
  if (changes.every(({ name }) => known.has(name))) return changes;
  announce(
    preparation,
    "Files changed during setup. It runs once more on a clean checkout, to tell which are its own.",
  );
  await using clean = await openCleanCheckout(preparation, await passingCommit({ cwd: repository }, base, []));
  const again = await watchSetup(clean.checkout, setup, { ...clean, personsCommit });
  if (again.failure) return changes;
  for (const { name } of again.changes) known.add(name);
  replaceFile(record, [...known].join("\n"));
  return changes.filter(({ name }) => known.has(name));
}

async function setUp(preparation: Preparation & { setup: string }, entered: Entered): Promise<void> {
  const { checkout, confinement, created } = entered;
  const personsCommit = created && await git(checkout, ["rev-parse", "HEAD"]) === preparation.base;
  const before = new Set(await unaccountedFiles(checkout));
  const { failure, ...seen } = await watchSetup(checkout, preparation.setup, {
    ...preparation,
    confinement,
    personsCommit,
  });
  const unconfirmed = (): Change[] => seen.changes;
  const changes = failure
    ? seen.changes
    : await confirmChanges({ ...preparation, personsCommit }, seen).catch(unconfirmed);
  recordSetupOutput(checkout, changes);
  const after = await untrackedFiles({ ...checkout, signal: undefined });
  recordMade(checkout, after.filter((file) => !before.has(file)));
  if (failure) throw failure.error;
  replaceFile(setupRecord(preparation.settings.home, checkout.cwd), preparation.setup);
}

/** Merges the base in if it is to be, and runs `setup` unless it has succeeded on these files. Gives news for the agent. */
export async function prepareWorktree(job: Job, preparation: Preparation, entered: Entered): Promise<string | null> {
  const { setup, mergeFrom, workspace, workspace: { merging, worktree } } = job;
  const { home } = preparation.settings;
  // The base may have changed the dependencies.
  if (entered.created || merging !== null) forgetSetup(home, worktree);
  const conflicts = merging === null ? [] : await beginMerge(workspace, merging);
  const merged = `The latest ${mergeFrom} has been merged into this worktree`;
  const news = conflicts.length === 0 ? [`${merged}.`] : [
    `${merged}, with conflicts in: ${nameFiles(conflicts)}.`,
    "Edit those files to keep what both sides meant, and remove the markers.",
  ];
  if (merging !== null) announce(preparation, news[0] ?? "");
  if (setup !== null && readRecord(setupRecord(home, worktree)) !== setup.trimEnd()) {
    await setUp({ ...preparation, setup }, { ...entered, created: entered.created && merging === null }).catch(
      (error) => {
        if (conflicts.length === 0 || preparation.signal.aborted) throw error;
        news.push(
          `The conflicts may be why setup failed, so run it again once they are resolved.\n\n${messageOf(error)}`,
        );
      },
    );
  }
  return merging === null ? null : news.join(" ");
}
