import type { RunSummary } from "../../lifecycle/views.ts";
import { isActive } from "../../model/run.ts";
import type { DiffPage } from "../../review/diff_page.ts";
import { call } from "../api/client.ts";
import { ofTask, type Query, useLoaded } from "../api/use_query.ts";
import { sectionsOf } from "./patch.ts";

export interface Diff extends Omit<DiffPage, "patch"> {
  /** The patch of each of `files`. The last ones are missing if `next_cursor` is set. */
  sections: string[];
}

/** A page holds about 4 MB. */
const MOST_PAGES = 4;
const WORKTREE_POLL_MS = 3_000;

async function loadDiff({ id: run_id, task_id }: RunSummary): Promise<Diff> {
  let { patch, ...diff } = await call("get_diff", { task_id, run_id });
  for (let pages = 1; diff.next_cursor !== null && pages < MOST_PAGES; pages++) {
    const more = await call("get_diff", { task_id, run_id, cursor: diff.next_cursor });
    diff = { ...diff, files: diff.files.concat(more.files), next_cursor: more.next_cursor };
    patch += more.patch;
  }
  return { ...diff, sections: sectionsOf(patch).slice(0, diff.next_cursor === null ? undefined : -1) };
}

/** A run's changes, kept fresh while its agent works. */
export function useDiff(run: RunSummary): Query<Diff> {
  return useLoaded(run.id, () => loadDiff(run), {
    ...ofTask(run.task_id),
    everyMs: isActive(run) ? WORKTREE_POLL_MS : undefined,
  });
}
