import type { App } from "../app.ts";
import { diffSize } from "../git/diff.ts";
import { findHooks, makeHookRepository } from "../git/hook_repository.ts";
import { openPullRequest, pushRemote, requireGh } from "../git/pull_request.ts";
import { git } from "../git/run.ts";
import { FridayError, messageOf } from "../model/errors.ts";
import type { Run } from "../model/run.ts";
import { clip } from "../model/text.ts";
import { workspaceOf } from "../store/runs.ts";
import { addNote, getTask, notesOf } from "../store/tasks.ts";
import { nothingToMerge, settleWork, targetOf } from "./candidate.ts";
import { runHook } from "./hooks.ts";
import { lockMerges } from "./journal.ts";
import type { MergeOptions } from "./merge.ts";
import { type Attempt, checkRefusal, checkTrial, neededCheck, openTrial } from "./trial.ts";

/** GitHub's limits. */
const TITLE_LENGTH = 256;
const BODY_LENGTH = 60_000;

/** Puts `head` through the check, unless it has passed, and through the user's pre-push hook. */
async function vet(attempt: Attempt, head: string, remote: { name: string; url: string }): Promise<void> {
  const { run: { branch }, repository } = attempt;
  const command = await neededCheck(attempt, await git(repository, ["rev-parse", `${head}^{tree}`]));
  const [hook] = await findHooks(repository, ["pre-push"]);
  if (command === undefined && hook === undefined) return;
  await using trial = await openTrial(attempt, head);
  const check = command === undefined ? undefined : await checkTrial(trial, command, head);
  if (check?.passed === false) throw checkRefusal(check, `on ${branch}`);
  if (hook === undefined) return;
  await makeHookRepository(trial.checkout, { folder: trial.hookFolder, branch, head });
  const pushed = ["show-ref", "--verify", "--hash", `refs/remotes/${remote.name}/${branch}`];
  const theirs = await git(repository, pushed, { allow: "any" }) || "0".repeat(head.length);
  const stdin = `refs/heads/${branch} ${head} refs/heads/${branch} ${theirs}\n`;
  await runHook(trial, hook, { args: [remote.name, remote.url.replace(/(?<=\/\/)[^/]*@/, "")], stdin });
}

/** Pushes the run's branch and opens a pull request for it. Asked again, it pushes what is new to the same one. */
export async function publishRun(app: App, run: Run, options: Omit<MergeOptions, "method">): Promise<{ url: string }> {
  const { store, masker } = app;
  const workspace = workspaceOf(store, run);
  const { repository, branch } = workspace;
  const base = targetOf(run);
  const attempt = { ...options, app, run, repository, settings: app.settings(repository) };
  const at = {
    cwd: repository,
    signal: options.signal,
    timeoutMs: attempt.settings.config.timeouts.gitMinutes * 60_000,
  };
  using _lock = await lockMerges(app, repository, options.signal);
  const remote = await pushRemote(repository, base);
  await requireGh(at);
  const head = await settleWork(attempt);
  if ((await diffSize(workspace)).changed_files === 0) throw nothingToMerge(run);
  await vet(attempt, head, remote);

  try {
    // Git LFS uploads from its pre-push hook, which has no credentials in the sandbox.
    const large = await git(at, ["grep", "-l", "filter=lfs", head, "--", ":(glob)**/.gitattributes"], { allow: [1] });
    if (large !== "") await git(at, ["lfs", "push", "--", remote.name, head]);
    await git(at, ["push", "--quiet", "--no-follow-tags", "--", remote.name, `${head}:refs/heads/${branch}`]);
  } catch (cause) {
    const remedy = `See that \`git push ${remote.name} ${branch}\` works with no prompt, then ask again.`;
    throw new FridayError("unavailable", `Cannot push ${branch}. ${remedy}\n\n${messageOf(cause)}`, { cause });
  }
  const task = getTask(store, run.task_id);
  const [subject = "", ...rest] = options.message?.split(/\r?\n/) ?? [task.title.replace(/\s+/g, " ")];
  const body = rest.join("\n").trim() || (run.result ?? "");
  const title = masker.text(subject).slice(0, TITLE_LENGTH).toWellFormed();
  const url = await openPullRequest(at, { branch, base, title, body: clip(masker.text(body), BODY_LENGTH) });
  const text = `Pull request: ${url}`;
  if (!notesOf(store, task.id).some((note) => note.text === text)) {
    addNote(store, task.id, { author: "friday-dev", text });
  }
  return { url };
}
