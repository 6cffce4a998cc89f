import { FridayError } from "../model/errors.ts";
import type { Outcome, Run, Session, Workspace } from "../model/run.ts";
import { addUsage, NO_USAGE, type Usage } from "../model/usage.ts";
import { now, type Store, type Value } from "./store.ts";
import { projectOfTask } from "./tasks.ts";

/** A run, with what only friday-dev needs to know of it. */
export interface StoredRun extends Run {
  /** Each agent's conversation in this worktree, by the agent's name. */
  sessions: Record<string, Session>;
  /** Set while its branch needs the base merged in, as after a conflict: the base commit last tried. */
  conflict: string | null;
  /** The identity of the process in charge of it. Null while it is queued or with a worker. */
  supervisor: string | null;
  /** Unique to this run, across stores. It marks the run's processes. */
  marker: string;
  stop_requested: 0 | 1;
  /** How many supervisors have been started for it. */
  attempts: number;
  /** Set while a plan's run, already executed, is being merged. */
  outcome: Outcome | null;
}

export type NewRun =
  & Pick<Run, "task_id" | "agent" | "autonomy" | "branch" | "worktree" | "base_branch" | "base_commit">
  & Partial<Omit<StoredRun, "id">>;

const JSON_FIELDS = ["usage", "sessions", "check", "outcome"];

function encode(fields: Partial<StoredRun>): Record<string, Value> {
  return Object.fromEntries(
    Object.entries(fields).filter(([, value]) => value !== undefined).map(([name, value]) => {
      return [name, value !== null && JSON_FIELDS.includes(name) ? JSON.stringify(value) : value as Value];
    }),
  );
}

/** The runs that the SQL `clause` selects, such as `WHERE task_id = ?`. */
export function selectRuns(store: Store, clause: string, ...values: Value[]): StoredRun[] {
  return store.all<Record<string, unknown>>(`SELECT runs.* FROM runs ${clause}`, ...values).map((row) => {
    for (const name of JSON_FIELDS) row[name] = JSON.parse(row[name] as string | null ?? "null");
    return { ...row } as unknown as StoredRun;
  });
}

export function createRun(store: Store, fields: NewRun): StoredRun {
  const blank = {
    status: "queued",
    usage: NO_USAGE,
    sessions: {},
    marker: crypto.randomUUID(),
    created_at: now(),
  } as const;
  return getRun(store, store.insert("runs", { ...encode(blank), ...encode(fields) }));
}

export function updateRun(store: Store, id: number, fields: Partial<Omit<StoredRun, "id">>): void {
  store.update("runs", id, encode(fields));
}

export function getRun(store: Store, id: number): StoredRun {
  const [run] = selectRuns(store, "WHERE id = ?", id);
  if (!run) throw new FridayError("not_found", `There is no run ${id}. get_task lists a task's runs.`);
  return run;
}

/** A task's runs, oldest first. */
export function runsOfTask(store: Store, taskId: number): StoredRun[] {
  return selectRuns(store, "WHERE task_id = ? ORDER BY id", taskId);
}

export function latestRun(store: Store, taskId: number): StoredRun | undefined {
  return selectRuns(store, "WHERE task_id = ? ORDER BY id DESC LIMIT 1", taskId)[0];
}

export function activeRuns(store: Store, taskId: number): StoredRun[] {
  return selectRuns(store, "WHERE task_id = ? AND status IN ('queued', 'running') ORDER BY id", taskId);
}

/** The run that a caller means: the one with `run_id`, else the task's latest. */
export function chooseRun(store: Store, { run_id, task_id }: { run_id?: number; task_id?: number }): StoredRun {
  if (run_id !== undefined) {
    const run = getRun(store, run_id);
    if (task_id === undefined || run.task_id === task_id) return run;
    throw new FridayError("invalid", `Run ${run_id} belongs to task ${run.task_id}, not ${task_id}. Correct one id.`);
  }
  if (task_id === undefined) throw new FridayError("invalid", "Give run_id or task_id.");
  projectOfTask(store, task_id);
  const run = latestRun(store, task_id);
  if (!run) throw new FridayError("not_found", `Task ${task_id} has no runs yet. Start one with run_agent.`);
  return run;
}

export function workspaceOf(store: Store, run: Run): Workspace {
  const { branch, worktree, base_branch, base_commit } = run;
  return { repository: projectOfTask(store, run.task_id).path, branch, worktree, base_branch, base_commit };
}

/** What the runs of a task or of a plan have used in all. */
export function totalUsage(store: Store, owner: "task_id" | "plan_id", id: number): Usage {
  const usages = store.column<string>(`SELECT usage FROM runs WHERE ${owner} = ?`, id);
  return usages.reduce((sum, usage) => addUsage(sum, JSON.parse(usage)), NO_USAGE);
}
