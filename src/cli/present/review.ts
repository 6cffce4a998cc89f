import type { Answer } from "../call.ts";
import { count, paragraphs, table } from "../layout.ts";
import { paint } from "../output.ts";
import { hint, type Views } from "./view.ts";

function size(bytes: number): string {
  return bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KB` : `${(bytes / 2 ** 20).toFixed(1)} MB`;
}

function worktrees(heading: string, entries: Answer<"prune">["kept"]): string | false {
  const rows = entries.map((
    { task_id, branch, bytes, saved_as, reason },
  ) => [task_id, size(bytes), branch, saved_as, reason]);
  return rows.length > 0 && `${heading}\n${table(["TASK", "SIZE", "BRANCH", "SAVED AS", "WHY"], rows)}`;
}

export const REVIEW_VIEWS: Views = {
  merge_task: (answer) =>
    paint(
      "url" in answer
        ? `The pull request of ${answer.branch} into ${answer.into} is at ${answer.url}`
        : answer.already_merged
        ? `${answer.branch} has the work of run ${answer.run_id} already. Nothing moved.`
        : `Merged run ${answer.run_id} into ${answer.branch} as ${answer.commit.slice(0, 12)}.`,
    ),

  prune: ({ dry_run, freed_bytes, removed, kept }) =>
    paragraphs(
      worktrees(
        `${dry_run ? "Would remove" : "Removed"} ${count(removed.length, "worktree")}, ${size(freed_bytes)}:`,
        removed,
      ) ||
        "Nothing to remove.",
      worktrees("Kept:", kept),
      kept.some(({ reason }) => reason.includes("ignored files")) &&
        hint("To remove ignored files too: friday-dev prune --discard-ignored"),
    ),
};
