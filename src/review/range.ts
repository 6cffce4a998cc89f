import type { App } from "../app.ts";
import { mergeHead } from "../git/begun_merge.ts";
import { findCheckout, requireBranch } from "../git/checkout.ts";
import { mergeBase, type Range } from "../git/diff.ts";
import { draftIndex } from "../git/draft_index.ts";
import { branchTip } from "../git/repository.ts";
import { git } from "../git/run.ts";
import { snapshot } from "../git/snapshot.ts";
import { isWhole } from "../git/worktree.ts";
import { FridayError, messageOf } from "../model/errors.ts";
import type { Run } from "../model/run.ts";
import { runsOfTask, workspaceOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";

/** What there is to review of a run. */
export interface Review extends Range {
  repository: string;
  /** Whether `head` is the worktree as it stands, with edits that no commit holds yet. */
  uncommitted: boolean;
  notice?: string;
}

/** The runs that share the branch of `run`, oldest first. */
export function runsOnBranch(store: Store, run: Run): Run[] {
  return runsOfTask(store, run.task_id).filter(({ branch }) => branch === run.branch);
}

/** The latest run on a branch shows all that the branch and its worktree hold now; an earlier one, what it left. */
export async function reviewOf(app: App, run: Run, signal?: AbortSignal): Promise<Review> {
  const workspace = workspaceOf(app.store, run);
  const { repository } = workspace;
  const siblings = runsOnBranch(app.store, run);
  const landed = siblings.find(({ merged_commit }) => merged_commit)?.merged_commit;
  const current = !landed && siblings.at(-1)?.id === run.id;
  const tip = current ? await branchTip(repository, run.branch) : null;
  const head = tip ?? run.commit ?? run.base_commit;
  if (head === "") throw new FridayError("conflict", `Run ${run.id} has not started yet. Wait for it with get_run.`);
  const tree = await git(repository, ["rev-parse", "--quiet", "--verify", `${head}^{tree}`], { allow: [1] });
  if (tree === "") {
    if (run.merged_commit === null) {
      throw new FridayError("not_found", `The commit of run ${run.id} is no longer in ${repository}. Run it again.`);
    }
    const base = await git(repository, ["rev-parse", `${run.merged_commit}^`]);
    return { repository, base, head: run.merged_commit, uncommitted: false };
  }
  const base = await mergeBase(workspace, head, landed ? `${landed}^` : undefined);
  const committed = { repository, base, head, uncommitted: false };
  if (tip === null || !isWhole(run.worktree)) return committed;
  try {
    const checkout = await findCheckout(workspace, signal);
    if (checkout === null) return committed;
    await requireBranch(checkout, run.branch);
    using draft = draftIndex(checkout);
    const now = await snapshot(draft, { copy: app.settings(repository).config.copy });
    if (now === tree) return committed;
    return { repository, base: mergeHead(checkout) ?? base, head: now, uncommitted: true };
  } catch (error) {
    signal?.throwIfAborted();
    return { ...committed, notice: `Only committed work is shown. ${messageOf(error)}` };
  }
}
