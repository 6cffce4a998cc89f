import { join } from "node:path";
import type { Project } from "../model/project.ts";
import { TASK_STATUSES } from "../model/task.ts";
import { slug } from "../model/text.ts";
import { createRun, type NewRun, type StoredRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { moveTask } from "../store/tasks.ts";
import type { Home } from "../system/home.ts";

/** Where a run works, and what it takes over from the run before it there. */
export type Seat = Pick<NewRun, "branch" | "worktree" | "base_branch" | "base_commit"> & Partial<NewRun>;

export function branchName(task: { id: number; title: string }, suffix = ""): string {
  return `friday/${[task.id, slug(task.title), slug(suffix)].filter(Boolean).join("-")}`;
}

export function worktreePath(home: Home, project: Project, branch: string): string {
  return join(home.worktrees, slug(project.name) || "project", slug(branch.replace(/^friday\W/, ""), 120));
}

/** The seat of a run that carries on from `previous`. */
export function seatAfter(previous: StoredRun): Seat {
  const { branch, worktree, base_branch, base_commit, sessions, conflict, race_id } = previous;
  const { commit, changed_files, insertions, deletions } = previous;
  const state = { commit, changed_files, insertions, deletions };
  return { branch, worktree, base_branch, base_commit, sessions, conflict, race_id, ...state };
}

/** Adds a queued run. Call it in a transaction that has checked that the task is free. */
export function enqueue(store: Store, run: NewRun): StoredRun {
  moveTask(store, run.task_id, "in_progress", TASK_STATUSES);
  const waiting_for = run.worker ? "the hub, `friday-dev serve`" : "a free slot (maxConcurrentRuns)";
  return createRun(store, { ...run, waiting_for });
}
