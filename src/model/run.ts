import type { Autonomy } from "./autonomy.ts";
import type { Usage } from "./usage.ts";

export const RUN_STATUSES = ["queued", "running", "succeeded", "failed", "stopped", "interrupted"] as const;
export type RunStatus = typeof RUN_STATUSES[number];

export const FAILURE_REASONS = [
  "agent_error",
  "auth",
  "rate_limited",
  "needs_permission",
  "timeout",
  "setup_failed",
  "check_failed",
  "commit_failed",
  "over_budget",
] as const;
export type FailureReason = typeof FAILURE_REASONS[number];

export interface CheckResult {
  command: string;
  passed: boolean;
  /** Null if it was stopped or ran out of time. */
  exit_code: number | null;
  /** The commit that it ran on. */
  commit: string;
  /** The end of what it printed. */
  output: string;
  attempts: number;
}

/** Where a task's work is done. Runs that follow one another share it. */
export interface Workspace {
  /** The project's main checkout. */
  repository: string;
  branch: string;
  worktree: string;
  /** The branch that the work is meant for. Null if it began on a detached HEAD. */
  base_branch: string | null;
  /** The commit that `branch` starts from. */
  base_commit: string;
}

/** What an agent needs in order to carry on a conversation. Only its adapter reads it. */
export interface Session {
  id: string;
  /** The totals last seen, for programs that count from the start of the conversation. */
  totals?: Usage;
}

export interface DiffSize {
  changed_files: number;
  insertions: number;
  deletions: number;
}

/** One agent's attempt at one task. Its diff size covers the whole branch, against the merge base. */
export interface Run extends Omit<Workspace, "repository">, DiffSize {
  id: number;
  task_id: number;
  agent: string;
  autonomy: Autonomy;
  model: string | null;
  /** The follow-up that began it. */
  message: string | null;
  status: RunStatus;
  reason: FailureReason | null;
  /** The agent's last words, or a code agent's data as JSON. */
  result: string | null;
  error: string | null;
  /** The head of its branch when it ended. */
  commit: string | null;
  check: CheckResult | null;
  usage: Usage;
  /** The worker asked for (`any` or a name) until one takes it, then that one. Null on this machine. */
  worker: string | null;
  /** Why it is still queued. */
  waiting_for: string | null;
  plan_id: number | null;
  /** The id of the first run of its race. */
  race_id: number | null;
  /** The commit that landed its branch. */
  merged_commit: string | null;
  created_at: string;
  started_at: string | null;
  ended_at: string | null;
}

export function isActive(run: { status: RunStatus }): boolean {
  return run.status === "queued" || run.status === "running";
}

/** How executing a run ended. */
export interface Outcome extends DiffSize, Pick<Run, "agent" | "reason" | "result" | "error" | "commit" | "check"> {
  status: "succeeded" | "failed" | "stopped";
  /** Whether the agent is there to change code, so that changing nothing leaves its task undone. */
  coding: boolean;
}

/** The outcome of a run that has done nothing, and has not failed. */
export function blankOutcome(agent: string): Outcome {
  const size = { changed_files: 0, insertions: 0, deletions: 0 };
  return {
    agent,
    status: "succeeded",
    reason: null,
    result: null,
    error: null,
    commit: null,
    check: null,
    coding: true,
    ...size,
  };
}
