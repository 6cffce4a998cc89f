import type { App } from "../app.ts";
import { findHolder, requireClearWay } from "../git/advance.ts";
import { diffSize } from "../git/diff.ts";
import { findHooks } from "../git/hook_repository.ts";
import { mergeTree } from "../git/merge_tree.ts";
import { nameFiles } from "../git/names.ts";
import { branchTip, contains, resolveBase } from "../git/repository.ts";
import { git } from "../git/run.ts";
import { commitAsUser, type NewCommit, passingCommit } from "../git/write_commit.ts";
import { FridayError, messageOf } from "../model/errors.ts";
import type { CheckResult, Run } from "../model/run.ts";
import { getRun, runsOfTask, updateRun, workspaceOf } from "../store/runs.ts";
import { getTask } from "../store/tasks.ts";
import { nothingToMerge, settleWork, targetOf } from "./candidate.ts";
import { commitHookNames, runCommitHooks } from "./hooks.ts";
import { land, lockMerges, recordMerge } from "./journal.ts";
import { type Attempt, checkRefusal, checkTrial, neededCheck, openTrial, type Trial } from "./trial.ts";

export interface MergeOptions extends Pick<Attempt, "signal" | "progress"> {
  method: "squash" | "merge";
  message?: string;
}

/** How often a merge starts again because the user committed while it was being checked. */
const TRIES = 3;

/** Makes the commit that is to land: put through the user's hooks, signed, and checked. */
async function prepare(
  attempt: Attempt & MergeOptions,
  { draft, passing }: { draft: NewCommit; passing: string },
): Promise<{ to: string; check?: CheckResult }> {
  const { app, run, repository, settings, signal, method } = attempt;
  const branch = targetOf(run);
  await using stack = new AsyncDisposableStack();
  let trial: Trial | undefined;
  const ready = async (): Promise<Trial> => trial ??= stack.use(await openTrial(attempt, passing));

  const hooks = await findHooks(repository, commitHookNames(method));
  const commit = hooks.length === 0 ? draft : await runCommitHooks(await ready(), hooks, { branch, commit: draft });
  const timeoutMs = settings.config.timeouts.gitMinutes * 60_000;
  const to = await commitAsUser({ cwd: repository, signal, timeoutMs }, commit).catch((cause) => {
    signal?.throwIfAborted();
    const remedy = "Nothing was changed. See that `git commit` works for you, then merge again.";
    throw new FridayError("unavailable", `Cannot commit to ${branch}. ${remedy}\n\n${messageOf(cause)}`, { cause });
  });
  const command = await neededCheck(attempt, commit.tree);
  if (command === undefined) return { to };
  const check = await checkTrial(await ready(), command, to);
  if (check.passed) return { to, check };
  // The agent can only see this failure once the base is in its worktree.
  updateRun(app.store, run.id, { conflict: commit.parents[0] });
  throw checkRefusal(check, `on task ${run.task_id} merged with ${branch}`);
}

/** Lands `head` on the base as it stands now. Null if the base moved meanwhile. */
async function tryMerge(attempt: Attempt & MergeOptions, head: string): Promise<string | null> {
  const { app, run, repository, signal, method } = attempt;
  const branch = targetOf(run);
  const at = { cwd: repository, signal };
  const { commit: from } = await resolveBase(repository, branch);
  const { tree, conflicts } = await mergeTree(at, { start: run.base_commit, head, target: from });
  if (conflicts.length > 0) {
    updateRun(app.store, run.id, { conflict: from });
    throw new FridayError(
      "conflict",
      `Task ${run.task_id} conflicts with ${branch} in: ${nameFiles(conflicts)}. Nothing was changed. To hand it to ` +
        `the agent, call run_agent with a message such as "Resolve the conflicts": that run starts with ${branch} ` +
        "merged in. Then merge again.",
    );
  }
  if (tree === await git(at, ["rev-parse", `${from}^{tree}`])) {
    // The base has it all: the user may have merged the branch themselves.
    const merged = head !== run.base_commit && await contains(at, from, head);
    if (!merged && (await diffSize(workspaceOf(app.store, run))).changed_files === 0) throw nothingToMerge(run);
    recordMerge(app, { run_id: run.id, head, to: from });
    return from;
  }

  const { title } = getTask(app.store, run.task_id, { deleted: true });
  const message = attempt.message ?? `${title.replace(/\s+/g, " ")}\n\nTask ${run.task_id}, by ${run.agent}.`;
  const draft = { tree, parents: method === "merge" ? [from, head] : [from], message };
  const passing = await passingCommit(at, tree, draft.parents);
  const step = { repository, branch, from };
  // Refuse now what would be refused after a long check.
  await requireClearWay({ ...step, to: passing, checkout: await findHolder(repository, branch, app.home) });
  const prepared = await prepare(attempt, { draft, passing });

  if ((await resolveBase(repository, branch)).commit !== from) return null;
  const landing = {
    ...step,
    ...prepared,
    run_id: run.id,
    head,
    checkout: await findHolder(repository, branch, app.home),
  };
  await requireClearWay(landing);
  signal?.throwIfAborted();
  await land(app, landing);
  return landing.to;
}

/** Whether the run was merged, and the person has not taken that commit off the base since. */
async function isLanded(repository: string, run: Run): Promise<boolean> {
  if (run.merged_commit === null) return false;
  const tip = await branchTip(repository, targetOf(run));
  return tip === null || await contains(repository, tip, run.merged_commit);
}

/** Merges the run's branch into its base, and marks its task done. A refusal changes nothing; a repeat does no harm. */
export async function mergeRun(app: App, { id }: Run, options: MergeOptions): Promise<{ commit: string }> {
  const { repository } = workspaceOf(app.store, getRun(app.store, id));
  using _lock = await lockMerges(app, repository, options.signal);
  const run = getRun(app.store, id);
  if (run.merged_commit !== null && await isLanded(repository, run)) return { commit: run.merged_commit };
  for (const rival of runsOfTask(app.store, run.task_id)) {
    if (run.race_id === null || rival.race_id !== run.race_id || !await isLanded(repository, rival)) continue;
    const remedy = `To take this one as well, run \`git merge ${run.branch}\`.`;
    throw new FridayError("conflict", `Run ${rival.id} of the same race is already merged. ${remedy}`);
  }
  const attempt = { ...options, app, run, repository, settings: app.settings(repository) };
  const head = await settleWork(attempt);
  for (let tries = 0; tries < TRIES; tries++) {
    const commit = await tryMerge(attempt, head);
    if (commit !== null) return { commit };
  }
  throw new FridayError("conflict", `${run.base_branch} kept moving during the merge. Nothing was changed; try again.`);
}
