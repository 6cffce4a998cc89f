import { join } from "node:path";
import { FridayError } from "../model/errors.ts";
import type { Workspace } from "../model/run.ts";
import { exists } from "../system/files.ts";
import { endMerge, markedFiles, mergeHead, resumeMerge, startMerge } from "./begun_merge.ts";
import { type Checkout, repairLink, requireCheckout, type Worktree } from "./checkout.ts";
import { draftIndex } from "./draft_index.ts";
import { mergeTree } from "./merge_tree.ts";
import { nameFiles } from "./names.ts";
import { contains, sharedGitDir } from "./repository.ts";
import { git } from "./run.ts";
import { recordSetupOutput } from "./setup_output.ts";
import { snapshot } from "./snapshot.ts";
import { clearRefLock } from "./stale_lock.ts";
import { editedSubmodules } from "./submodules.ts";
import { writeCommit } from "./write_commit.ts";

async function readHead(checkout: Checkout): Promise<{ commit: string; tree: string }> {
  const [commit = "", tree = ""] = (await git(checkout, ["rev-parse", "HEAD", "HEAD^{tree}"])).split("\n");
  return { commit, tree };
}

/** The commit being merged in, unless a crash left its record after the merge was committed. */
async function pendingMerge(checkout: Checkout): Promise<string | undefined> {
  await resumeMerge(checkout);
  const merging = mergeHead(checkout);
  if (merging === undefined || !await contains(checkout, "HEAD", merging)) return merging;
  endMerge(checkout);
}

/**
 * Commits all that the worktree holds to its branch, with no hooks and no signing, and finishes a begun merge.
 * `notices` tell of what no commit can hold.
 */
export async function commitWork(
  workspace: Workspace,
  { message, copy }: { message: string; copy: string[] },
): Promise<{ commit: string; changed: boolean; notices: string[] }> {
  const checkout = await requireCheckout(workspace);
  repairLink(checkout);
  const merging = await pendingMerge(checkout);
  using draft = draftIndex(checkout);
  const [tree, head] = await Promise.all([snapshot(draft, { copy }), readHead(checkout)]);
  const edited = exists(join(checkout.gitDir, "modules")) ? await editedSubmodules(checkout) : [];
  const notices = edited.map((path) =>
    `Edits inside the submodule ${path} are not committed. They stay in the worktree.`
  );
  if (tree === head.tree && merging === undefined) return { commit: head.commit, changed: false, notices };

  const parents = merging === undefined ? [head.commit] : [head.commit, merging];
  const marked = merging === undefined ? [] : await markedFiles(workspace.repository, tree, parents);
  if (marked.length > 0) {
    const remedy = "Resolve them in the worktree, or with another follow-up.";
    throw new FridayError("conflict", `Conflict markers remain in ${nameFiles(marked)}. ${remedy}`);
  }
  const commit = await writeCommit(checkout, { tree, parents, message });
  const ref = `refs/heads/${workspace.branch}`;
  await clearRefLock(join(await sharedGitDir(workspace.repository), ref));
  await clearRefLock(join(checkout.gitDir, "HEAD"));
  await git(checkout, ["update-ref", "-m", "friday-dev: commit", ref, commit, head.commit]);
  draft.keep();
  endMerge(checkout);
  return { commit, changed: true, notices };
}

/** Merges `commit` into the worktree and gives the files in conflict. `commitWork` finishes the merge. */
export async function beginMerge(workspace: Workspace, commit: string): Promise<string[]> {
  const { repository, base_commit: start } = workspace;
  const checkout = await requireCheckout(workspace);
  const merging = await pendingMerge(checkout);
  if (merging !== undefined) {
    using draft = draftIndex(checkout);
    return await markedFiles(repository, await snapshot(draft), [(await readHead(checkout)).commit, merging]);
  }
  const { commit: head } = await commitWork(workspace, { message: "Keep edits made in the worktree", copy: [] });
  if (await contains(repository, head, commit)) return [];
  const { tree, conflicts } = await mergeTree({ cwd: repository }, { start, head, target: commit });
  await startMerge(checkout, { tree, commit });
  return conflicts;
}

/** Runs `setup`. What it changes in the worktree stays out of commits, for as long as nobody changes it further. */
export async function keepOutOfCommits<T>(workspace: Worktree, setup: () => Promise<T>): Promise<T> {
  const checkout = await requireCheckout(workspace);
  using draft = draftIndex(checkout);
  const before = await snapshot(draft);
  try {
    return await setup();
  } finally {
    await recordSetupOutput(checkout, { base: before, head: await snapshot(draft) });
  }
}

/** Runs `check`, then undoes what it changed in the worktree, ignored files apart. Its reports are nobody's work. */
export async function undoingChanges<T>(workspace: Worktree, check: () => Promise<T>): Promise<T> {
  const checkout = await requireCheckout(workspace);
  using draft = draftIndex(checkout);
  const before = await snapshot(draft);
  try {
    return await check();
  } finally {
    if (await snapshot(draft) !== before) await git(draft, ["read-tree", "--reset", "-u", before]);
  }
}
