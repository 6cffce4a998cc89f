import type { Checkout } from "../git/checkout.ts";
import { commitWork } from "../git/commit.ts";
import { addedFiles, findSecretsIn, sizeProblem } from "../git/contents.ts";
import { changedFiles, mergeBase, sizeOf } from "../git/diff.ts";
import { unaccountedFiles } from "../git/ignored.ts";
import { nameFiles } from "../git/names.ts";
import type { Job } from "../model/job.ts";
import type { Outcome } from "../model/run.ts";
import { announce, type Sink } from "./events.ts";

/** What a run's commit is like, for its outcome. */
type Kept = Pick<Outcome, "notices" | "secrets" | "changed_files" | "insertions" | "deletions">;

/** Commits what the worktree holds, and looks the branch over for what would keep it from merging. */
export async function keepWork(
  job: Job,
  sink: Sink,
  agent: string,
): Promise<{ facts: Kept & { commit: string }; changed: boolean }> {
  const { workspace, workspace: { repository } } = job;
  const message = `${job.prompt.title.replace(/\s+/g, " ")}\n\nTask ${job.taskId}, run ${job.runId}, by ${agent}.`;
  const { commit, changed, notices } = await commitWork(workspace, { message, copy: job.copy });
  announce(sink, changed ? `Committed ${commit.slice(0, 12)}` : "No file was changed.");
  const base = await mergeBase(workspace, commit);
  const [files, added] = await Promise.all([
    changedFiles(repository, { base, head: commit }),
    addedFiles(repository, `${commit}^{tree}`, [`${base}^{tree}`]),
  ]);
  const found = await findSecretsIn(repository, added, { secrets: sink.masker.forms, base });
  const holders = [...new Set(found.map(({ path }) => path))];
  const problems = [sizeProblem(added), holders.length > 0 && `A secret is written in ${nameFiles(holders)}.`];
  notices.push(...problems.filter(Boolean).map((problem) => `${problem} It cannot be merged like this.`));
  const secrets = found.map(({ path: _, ...place }) => place);
  return { facts: { commit, notices, secrets, ...sizeOf(files) }, changed };
}

/** Names the files that the agent may have meant as work, but that git ignores. Empty if there are none. */
export async function ignoredNotice(checkout: Checkout): Promise<string[]> {
  const files = await unaccountedFiles({ ...checkout, signal: undefined });
  if (files.length === 0) return [];
  return [
    `Git ignores these files, so they are in no commit and no check sees them: ${nameFiles(files)}. ` +
    "If the work needs them, change .gitignore or move them.",
  ];
}
