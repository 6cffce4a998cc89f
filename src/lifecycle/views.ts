import { fit, readCursor, sliceText } from "../model/paging.ts";
import type { CheckResult, Run } from "../model/run.ts";
import type { Note, Task } from "../model/task.ts";
import { clip } from "../model/text.ts";
import type { Usage } from "../model/usage.ts";
import { blockersOf } from "../store/dependencies.ts";
import { selectRuns, type StoredRun, totalUsage } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { notesOf } from "../store/tasks.ts";

/** Which part of a long answer the caller wants, and how much it can take. */
export interface Window {
  cursor?: string;
  answerLimit?: number;
}

/** A run as callers see it. `next_cursor` is set if its result goes on. */
export interface RunView extends Run {
  next_cursor?: string;
}

/** A run beside others of its task, with its long texts shortened. */
export interface RunSummary extends Omit<Run, "check" | "worktree" | "base_commit"> {
  check: Omit<CheckResult, "output"> | null;
  duration_seconds: number | null;
}

/** A task with all that belongs to it. `next_cursor` is set if its description or notes go on. */
export interface TaskView extends Task {
  blocked_by: number[];
  notes: Note[];
  /** Oldest first. A bounded answer has only the latest. */
  runs: RunSummary[];
  usage: Usage;
  next_cursor?: string;
}

const RUNS_SHOWN = 10;
/** About what a note takes in an answer besides its text. */
const NOTE_OVERHEAD = 100;

function publicPart(stored: StoredRun): Run {
  const {
    sessions: _s,
    conflict: _c,
    supervisor: _p,
    marker: _m,
    stop_requested: _r,
    attempts: _a,
    outcome: _o,
    ...run
  } = stored;
  return run;
}

function start({ cursor }: Window): number {
  return cursor === undefined ? 0 : readCursor(cursor)[0] ?? 0;
}

export function viewRun(stored: StoredRun, window: Window = {}): RunView {
  const run = publicPart(stored);
  const { result, message } = run;
  const from = start(window);
  const page = (size: number): RunView => ({
    ...run,
    message: message && window.answerLimit ? clip(message, 2000) : message,
    result: result && sliceText(result, from, from + size),
    ...from + size < (result?.length ?? 0) && { next_cursor: String(from + size) },
  });
  return fit(page, window.answerLimit ?? Infinity, window.answerLimit);
}

export function summariseRun(stored: StoredRun): RunSummary {
  const { worktree: _w, base_commit: _b, check, ...run } = publicPart(stored);
  const short = (text: string | null): string | null => text && clip(text, 300);
  const elapsed = run.started_at && (run.ended_at ? Date.parse(run.ended_at) : Date.now()) - Date.parse(run.started_at);
  const { output: _o, ...verdict } = check ?? { output: "" };
  return {
    ...run,
    message: short(run.message),
    result: short(run.result),
    error: short(run.error),
    check: "passed" in verdict ? verdict : null,
    duration_seconds: typeof elapsed === "number" ? Math.round(elapsed / 100) / 10 : null,
  };
}

/** Pages run through the description and then the notes, as if they were one text. */
export function viewTask(store: Store, task: Task, window: Window = {}): TaskView {
  const notes = notesOf(store, task.id);
  const shown = window.answerLimit ? RUNS_SHOWN : -1;
  const runs = selectRuns(store, "WHERE task_id = ? ORDER BY id DESC LIMIT ?", task.id, shown).reverse();
  const rest = {
    blocked_by: blockersOf(store, task.id, 100),
    runs: runs.map(summariseRun),
    usage: totalUsage(store, "task_id", task.id),
  };
  const from = start(window);
  const page = (size: number): TaskView => {
    const to = from + size;
    let end = task.description.length;
    const visible = notes.flatMap((note) => {
      const at = end + NOTE_OVERHEAD;
      end = at + note.text.length;
      return at < to && end > from ? [{ ...note, text: sliceText(note.text, from - at, to - at) }] : [];
    });
    const description = sliceText(task.description, from, to);
    return { ...task, description, notes: visible, ...rest, ...to < end && { next_cursor: String(to) } };
  };
  return fit(page, window.answerLimit ?? Infinity, window.answerLimit);
}
