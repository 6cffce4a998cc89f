import { absorbs } from "../git/merge_tree.ts";
import { branchTip } from "../git/repository.ts";
import { selectRuns } from "../store/runs.ts";
import type { Store } from "../store/store.ts";

/** One of `taskIds` whose work a plan has landed on a branch, and which the commit `start` lacks. */
export async function findPlannedWork(
  store: Store,
  repository: string,
  { taskIds, start }: { taskIds: number[]; start: string },
): Promise<{ taskId: number; branch: string } | null> {
  const landed = selectRuns(
    store,
    `WHERE task_id IN (SELECT value FROM json_each(?)) AND merged_commit IS NOT NULL
       AND base_branch IN (SELECT branch FROM plans) ORDER BY ended_at`,
    JSON.stringify(taskIds),
  );
  const latest = new Map(landed.map((run) => [run.base_branch, run]));
  for (const { task_id, base_branch: branch, merged_commit: head } of latest.values()) {
    const tip = branch === null ? null : await branchTip(repository, branch);
    if (branch === null || head === null || tip === null || tip === start) continue;
    // The branch may have been squashed or rebased on its way, so its content decides.
    if (await absorbs(repository, { start, head: tip, target: start })) continue;
    if (!await absorbs(repository, { start: `${head}^`, head, target: start })) return { taskId: task_id, branch };
  }
  return null;
}
