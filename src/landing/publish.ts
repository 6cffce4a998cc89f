/** The method `pull-request`. */
import { announce } from "../executor/events.ts";
import { findHooks, makeHookRepository } from "../git/hook_repository.ts";
import { openPullRequest, publishedTips, pushRemote, type Remote, requireGh } from "../git/pull_request.ts";
import { git, type Place } from "../git/run.ts";
import { markLanding } from "../lifecycle/transitions/progress.ts";
import { FridayError, messageOf } from "../model/errors.ts";
import type { MergeEnding } from "../model/merge.ts";
import { clip } from "../model/text.ts";
import { addNote, getTask, notesOf } from "../store/tasks.ts";
import { type Attempt, foreignCommits, openHookCheckout, requireCheck, treeOf, vetContents } from "./attempt.ts";
import { runHook } from "./hooks.ts";

/** GitHub's limits. */
const TITLE_LENGTH = 256;
const BODY_LENGTH = 60_000;

/** A push publishes the whole history of the branch, and the request would land all of it that its base lacks. */
async function vetHistory(attempt: Attempt, at: Place, remote: Remote): Promise<void> {
  const { task_id, branch } = attempt.merge;
  const known = await publishedTips(at, remote, branch);
  const foreign = await foreignCommits(attempt, known);
  if (foreign.length === 0) return await vetContents(attempt, { known });
  throw new FridayError(
    "conflict",
    `Task ${task_id} builds on commits that ${branch} on ${remote.name} lacks, and a pull request would publish them ` +
      `too: ${foreign.join("; ")}. Nothing was pushed. Push them first, or merge with the method squash.`,
  );
}

async function runPushHook(attempt: Attempt, remote: Remote): Promise<void> {
  const { workspace: { repository, branch }, merge, head } = attempt;
  const [hook] = merge.overrule.includes("hooks") ? [] : await findHooks(repository, ["pre-push"]);
  if (hook === undefined) return;
  await using clean = await openHookCheckout(attempt, head);
  await makeHookRepository(clean.checkout, { folder: clean.spareGitDir, branch, head });
  const pushed = ["show-ref", "--verify", "--hash", `refs/remotes/${remote.name}/${branch}`];
  const theirs = await git(repository, pushed, { allow: "any" }) || "0".repeat(head.length);
  const stdin = `refs/heads/${branch} ${head} refs/heads/${branch} ${theirs}\n`;
  await runHook(attempt, clean, { hook, args: [remote.name, remote.url.replace(/(?<=\/\/)[^/]*@/, "")], stdin });
}

async function push(at: Place, { workspace: { branch }, head }: Attempt, remote: Remote): Promise<void> {
  try {
    // Git LFS uploads from its pre-push hook, which has no credentials in the sandbox.
    const large = await git(at, ["grep", "-l", "filter=lfs", head, "--", ":(glob)**/.gitattributes"], { allow: [1] });
    if (large !== "") await git(at, ["lfs", "push", "--", remote.name, head]);
    await git(at, ["push", "--quiet", "--no-follow-tags", "--", remote.name, `${head}:refs/heads/${branch}`]);
  } catch (cause) {
    const remedy = `See that \`git push ${remote.name} ${branch}\` works with no prompt, then ask again.`;
    throw new FridayError("unavailable", `Cannot push ${branch}. ${remedy}\n\n${messageOf(cause)}`, { cause });
  }
}

/** Pushes the work's branch and opens a pull request for it. Asked again, it pushes what is new to the same one. */
export async function publish(attempt: Attempt): Promise<MergeEnding> {
  const { app: { store, masker }, workspace: { repository, branch }, merge, run, settings, start, head } = attempt;
  const unstoppable = { cwd: repository, timeoutMs: settings.config.timeouts.gitMinutes * 60_000 };
  const at = { ...unstoppable, signal: attempt.signal };
  const remote = await pushRemote(repository, merge.branch);
  await requireGh(at);
  await vetHistory(attempt, at, remote);
  await requireCheck(attempt, { commit: head, tree: await treeOf(attempt, head), merged: false });
  await runPushHook(attempt, remote);

  // What has been pushed cannot be taken back, so from here on it could not truly be called stopped.
  if (!markLanding(store, merge.id, { commit: head, start })) return { status: "stopped" };
  try {
    announce(attempt, `Pushing ${branch} to ${remote.name}`);
    await push(unstoppable, attempt, remote);
    const task = getTask(store, run.task_id);
    const [subject = "", ...rest] = merge.message?.split(/\r?\n/) ?? [task.title.replace(/\s+/g, " ")];
    const body = clip(masker.text(rest.join("\n").trim() || (run.result ?? "")), BODY_LENGTH);
    const title = masker.text(subject).slice(0, TITLE_LENGTH).toWellFormed();
    const url = await openPullRequest(unstoppable, { branch, base: merge.branch, title, body });
    const text = `Pull request: ${url}`;
    if (!notesOf(store, task.id).some((note) => note.text === text)) {
      addNote(store, task.id, { author: "friday-dev", text });
    }
    return { status: "published", url };
  } finally {
    markLanding(store, merge.id, null);
  }
}
