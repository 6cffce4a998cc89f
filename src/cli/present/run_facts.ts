import type { RunSummary } from "../../lifecycle/views.ts";
import type { DiffSize, Run } from "../../model/run.ts";
import type { Usage } from "../../model/usage.ts";
import { type Cell, count, state, table } from "../layout.ts";

export function runState({ status, reason, merged_commit }: Pick<Run, "status" | "reason" | "merged_commit">): Cell {
  return state(status + (reason ? ` (${reason})` : merged_commit ? " (merged)" : ""));
}

export function changes({ changed_files, insertions, deletions }: DiffSize): string {
  return changed_files > 0 ? `${count(changed_files, "file")} +${insertions} -${deletions}` : "";
}

export function spending({ input_tokens, output_tokens, cost_usd }: Usage): string {
  const tokens = input_tokens + output_tokens;
  return [tokens > 0 && count(tokens, "token"), cost_usd !== null && `$${cost_usd.toFixed(cost_usd < 1 ? 4 : 2)}`]
    .filter(Boolean).join(", ");
}

function duration({ started_at, ended_at }: Run | RunSummary): string {
  if (started_at === null) return "";
  const seconds = Math.round(((ended_at ? Date.parse(ended_at) : Date.now()) - Date.parse(started_at)) / 1000);
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m${seconds % 60}s`;
}

/** Runs side by side, to compare. */
export function runTable(runs: (Run | RunSummary)[]): string {
  const mixed = runs.some(({ task_id }) => task_id !== runs[0]?.task_id);
  return table(
    ["RUN", "TASK", "AGENT", "STATUS", "CHECK", "CHANGES", "TIME", "USED", "RESULT"],
    runs.map((run) => [
      run.id,
      mixed ? run.task_id : "",
      run.agent,
      runState(run),
      run.check && state(run.check.passed ? "passed" : "failed"),
      changes(run),
      duration(run),
      spending(run.usage),
      run.error ?? run.result ?? run.waiting_for,
    ]),
  );
}
