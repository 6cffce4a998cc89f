import { absorbs } from "../git/merge_tree.ts";
import { branchTip } from "../git/repository.ts";
import { FridayError } from "../model/errors.ts";
import type { Store } from "../store/store.ts";
import { landedOnPlans } from "../store/workspaces.ts";
import { landingOf } from "./branch.ts";

/**
 * One of `taskIds` whose work a plan has landed on a branch, and which the commit `start` lacks. If that branch has
 * been deleted, work on one of `needed` cannot go on, and this throws.
 */
export async function findPlannedWork(
  store: Store,
  { taskIds, needed, start }: { taskIds: number[]; needed: number[]; start: string },
): Promise<{ taskId: number; branch: string } | null> {
  const latest = new Map(landedOnPlans(store, taskIds).map((workspace) => [workspace.landed?.branch, workspace]));
  for (const workspace of latest.values()) {
    const { task_id, repository, landed } = workspace;
    if (landed === null) continue;
    const { branch, commit } = landed;
    const tip = await branchTip(repository, branch);
    if (tip === null) {
      if (!needed.includes(task_id) || await landingOf(workspace, start) !== "dropped") continue;
      throw new FridayError(
        "conflict",
        `The work of task ${task_id} was on ${branch}, which has been deleted, so this would start without it. ` +
          `Bring it back with \`git branch ${branch} ${commit}\`, or run task ${task_id} again, or remove the dependency.`,
      );
    }
    // The branch may have been squashed or rebased on its way, so its content decides.
    if (tip === start || await absorbs(repository, { head: tip, target: start })) continue;
    if (!await absorbs(repository, { start: `${commit}^`, head: commit, target: start })) {
      return { taskId: task_id, branch };
    }
  }
  return null;
}
