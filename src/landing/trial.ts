import { join } from "node:path";
import type { App } from "../app.ts";
import type { Settings } from "../config/settings.ts";
import { runCheck, runSetup, type ScriptOptions } from "../executor/check.ts";
import { clearRemains, openConfinement } from "../executor/confinement.ts";
import { type Checkout, repairLink } from "../git/checkout.ts";
import { keepOutOfCommits } from "../git/commit.ts";
import { sharedGitDir } from "../git/repository.ts";
import { git } from "../git/run.ts";
import { createWorktree, removeWorktree, repositoryKey } from "../git/worktree.ts";
import { FridayError } from "../model/errors.ts";
import type { CheckResult, Run } from "../model/run.ts";
import { fence } from "../model/text.ts";
import { exists, removeAll } from "../system/files.ts";
import type { Home } from "../system/home.ts";

/** One attempt to land a run. */
export interface Attempt {
  app: App;
  run: Run;
  repository: string;
  settings: Settings;
  signal?: AbortSignal;
  progress?(message: string): void;
}

/** A scratch worktree that holds what is about to land. The agent's code runs there only in the sandbox. */
export interface Trial extends ScriptOptions, AsyncDisposable {
  checkout: Checkout;
  /** A folder for the hooks' own repository. */
  hookFolder: string;
}

/** Merges take turns, so a repository needs only one. */
function trialPaths(home: Home, repository: string): { worktree: string; hookFolder: string; marker: string } {
  const worktree = join(home.worktrees, `trial-${repositoryKey(repository)}.merge`);
  return { worktree, hookFolder: `${worktree}.git`, marker: repositoryKey(worktree) };
}

/** Removes the repository's scratch worktree, and whatever a crash left running there. The caller holds the merge lock. */
export async function removeTrial(home: Home, repository: string): Promise<void> {
  const { worktree, hookFolder, marker } = trialPaths(home, repository);
  if (!exists(worktree)) return;
  clearRemains(home, marker);
  removeAll(hookFolder);
  await removeWorktree({ repository, worktree }, home);
}

/** Checks out `commit` and prepares it as a run's worktree would be. */
export async function openTrial(attempt: Attempt, commit: string): Promise<Trial> {
  const { app: { home, masker }, run, repository, settings, signal, progress } = attempt;
  const { copy, setup, maxAutonomy } = settings.config;
  const { worktree, hookFolder, marker } = trialPaths(home, repository);
  await removeTrial(home, repository);
  await using stack = new AsyncDisposableStack();
  stack.defer(() => removeTrial(home, repository));
  const { checkout } = await createWorktree({ repository, worktree, base_commit: commit }, { home, copy, signal });
  // A person's yes to one unconfined run does not reach to its merge.
  const autonomy = run.autonomy === "skip-permissions-unsafe" ? maxAutonomy : "workspace-write";
  const confinement = stack.use(
    openConfinement({ settings, autonomy, worktree, marker, gitDir: await sharedGitDir(repository) }),
  );
  const options: ScriptOptions = {
    confinement,
    signal,
    masker,
    onEvent: ({ type, text }) => type === "status" ? progress?.(text) : undefined,
  };
  if (setup !== undefined) await keepOutOfCommits({ repository, worktree }, () => runSetup(setup, options));
  const held = stack.move();
  return { ...options, checkout, hookFolder, [Symbol.asyncDispose]: () => held.disposeAsync() };
}

/** The project's check, unless the run has already passed it on exactly `tree`. */
export async function neededCheck(
  { app, run, repository, settings }: Attempt,
  tree: string,
): Promise<string | undefined> {
  const { check: command } = settings.config;
  if (command === undefined || !run.check?.passed || run.check.command !== app.masker.text(command)) return command;
  const checked = await git(repository, ["rev-parse", "--verify", `${run.check.commit}^{tree}`], { allow: "any" });
  return checked === tree ? undefined : command;
}

/** Runs the check on exactly `commit`, whatever the hooks have left in the worktree. */
export async function checkTrial(trial: Trial, command: string, commit: string): Promise<CheckResult> {
  const { checkout } = trial;
  repairLink(checkout);
  await git(checkout, ["read-tree", "--reset", "-u", commit]);
  await git(checkout, ["update-ref", "--no-deref", "HEAD", commit]);
  return await runCheck(command, commit, trial);
}

export function checkRefusal({ command, output }: CheckResult, where: string): FridayError {
  const remedy = "Nothing was changed. To have the agent mend it, call run_agent with a message.";
  return new FridayError("conflict", `The check \`${command}\` fails ${where}. ${remedy}\n\n${fence(output)}`);
}
