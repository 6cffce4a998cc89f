import { advanceBranch, findHolder } from "../../git/advance.ts";
import { readUntrustedBundle } from "../../git/bundle.ts";
import { requireCheckout } from "../../git/checkout.ts";
import { diffSize } from "../../git/diff.ts";
import { draftIndex } from "../../git/draft_index.ts";
import { stampFiles } from "../../git/freshness.ts";
import { branchTip, contains, knownCommits } from "../../git/repository.ts";
import { git } from "../../git/run.ts";
import { isWhole } from "../../git/worktree.ts";
import { startAfter } from "../../lifecycle/job.ts";
import { FridayError, messageOf } from "../../model/errors.ts";
import type { DiffSize } from "../../model/run.ts";
import type { Workspace } from "../../model/workspace.ts";
import type { StoredRun } from "../../store/runs.ts";
import { workspaceOf } from "../../store/workspaces.ts";
import type { Home } from "../../system/home.ts";
import { download, transitFile } from "../objects.ts";
import type { Hub } from "./hub.ts";

/** Moves the branch forward to `to`, with whichever checkout it has here. Edits that are in the way stop it. */
async function fastForward(workspace: Workspace, to: string, home: Home): Promise<void> {
  const { repository, branch, worktree, base_commit } = workspace;
  const tip = await branchTip(repository, branch);
  if (tip === to) return;
  if (!await contains(repository, to, tip ?? base_commit)) {
    // It was collected before a restart, and the person has built on it since.
    if (tip !== null && await contains(repository, tip, to)) return;
    throw new FridayError("conflict", "it has commits here that the worker's result lacks.");
  }
  const step = { repository, branch, from: tip ?? "", to };
  if (!isWhole(worktree)) {
    return await advanceBranch({ ...step, checkout: await findHolder(repository, branch, home) }, () => {});
  }
  // An agent has had this worktree, so git must not ask its `.git` file, as a merge there would.
  using draft = draftIndex(await requireCheckout(workspace));
  await git(draft, ["update-index", "-q", "--ignore-submodules", "--refresh"], { allow: [1] });
  await git(draft, ["read-tree", "-m", "-u", step.from, to]);
  draft.keep();
  await advanceBranch({ ...step, checkout: null }, () => {});
  stampFiles(draft, to);
}

/** Takes a worker's commit onto the run's branch, and measures it here. Doing it twice does no harm. */
export async function collectWork(
  { app: { store, home }, link, signal }: Hub,
  run: StoredRun,
  { commit, bundle }: { commit: string; bundle: string | null },
): Promise<DiffSize & { start?: string }> {
  const workspace = workspaceOf(store, run);
  const { repository, branch } = workspace;
  if (bundle !== null) {
    using file = transitFile(home);
    await download(link, bundle, { path: file.path, signal });
    await readUntrustedBundle(repository, file.path);
  }
  if ((await knownCommits(repository, [commit])).length === 0) {
    throw new FridayError("invalid", `The worker did not send its commit ${commit}. Run the task again.`);
  }
  await fastForward(workspace, commit, home).catch(async (cause) => {
    const ref = `refs/friday-dev/results/${run.id}`;
    await git(repository, ["update-ref", ref, commit]);
    const remedy = `The worker's result is kept: to take it, run \`git merge ${ref}\` on that branch.`;
    throw new FridayError("conflict", `Cannot move ${branch}: ${messageOf(cause)}\n${remedy}`, { cause });
  });
  return { ...await diffSize(workspace), start: await startAfter(workspace, commit) };
}
