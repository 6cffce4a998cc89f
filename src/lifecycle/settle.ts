import type { App } from "../app.ts";
import { keepEdits } from "../git/commit.ts";
import { startOf } from "../git/diff.ts";
import { branchTip } from "../git/repository.ts";
import { git } from "../git/run.ts";
import { isWhole } from "../git/worktree.ts";
import type { WorkspaceRecord } from "../model/workspace.ts";
import { getWorkspace } from "../store/workspaces.ts";
import { recordWorkspace } from "./transitions/progress.ts";

/**
 * Commits the person's edits in a workspace that the caller holds, and brings its record up to date with git. Gives the
 * record, whose `head` is the branch's. Null if there is no such branch.
 */
export async function settleWorkspace(app: App, id: number): Promise<WorkspaceRecord & { head: string } | null> {
  const workspace = getWorkspace(app.store, id);
  const { repository, branch, worktree, merging } = workspace;
  const head = isWhole(worktree)
    ? await keepEdits(workspace, app.settings(repository).config.copy)
    : await branchTip(repository, branch);
  if (head === null) return null;
  const merged = merging !== null && await startOf(workspace, head) === merging;
  const facts = { head, ...merged && { base_commit: merging, merging: null, conflict: null } };
  if (merged || head !== workspace.head) recordWorkspace(app.store, id, facts);
  return { ...workspace, ...facts };
}

/** Whether `head` holds other files than those with which the workspace landed. */
export async function hasNewWork({ repository, landed }: WorkspaceRecord, head: string): Promise<boolean> {
  if (landed === null || head === landed.head) return false;
  const trees = await git(repository, ["rev-parse", `${head}^{tree}`, `${landed.head}^{tree}`], { allow: "any" });
  return new Set(trees.split("\n")).size > 1;
}
