import { LIMITS } from "../model/limits.ts";
import { fit, readCursor } from "../model/paging.ts";
import type { Priority, TaskStatus, TaskSummary } from "../model/task.ts";
import { blockersOf } from "./dependencies.ts";
import { matchExpression } from "./search.ts";
import type { Store, Value } from "./store.ts";

export interface TaskFilter {
  /** Left out: all projects. */
  projectId?: number;
  status?: TaskStatus;
  priority?: Priority;
  label?: string;
  query?: string;
  /** True: to do, with no open dependency. False: all others. */
  ready?: boolean;
  limit?: number;
  cursor?: string;
}

export interface TaskPage {
  tasks: TaskSummary[];
  total: number;
  /** Set if a search stopped counting, so that there are more than `total`. */
  total_capped?: true;
  next_cursor: string | null;
}

type Row = Omit<TaskSummary, "labels"> & { labels: string; blockers: number; agents: string };

const BLOCKERS_SHOWN = 10;

/** The conditions that tasks and their counts share. `blocked` is the SQL for "has an open dependency". */
function conditions(filter: TaskFilter, blocked: string): { where: string[]; values: Value[] } {
  const equal = Object.entries<Value | undefined>({
    project_id: filter.projectId,
    status: filter.status,
    priority: filter.priority,
  })
    .filter((entry): entry is [string, string | number] => entry[1] !== undefined);
  const where = equal.map(([column]) => `t.${column} = ?`);
  if (filter.ready !== undefined) where.push(`${filter.ready ? "" : "NOT "}(t.status = 'todo' AND NOT ${blocked})`);
  return { where, values: equal.map(([, value]) => value) };
}

/** The tasks that match, read through the index that gives them in order. `id` is that index's column. */
function source(filter: TaskFilter): { sql: string; id: string; values: Value[] } {
  const { where, values } = conditions(filter, "t.blockers");
  let [from, id] = ["tasks t", "t.id"];
  if (filter.label !== undefined) {
    [from, id] = ["task_labels l CROSS JOIN tasks t", "l.task_id"];
    where.push("l.task_id = t.id AND l.project_id = t.project_id AND l.label = ?");
    values.push(filter.label);
  }
  if (filter.query !== undefined) {
    from = `task_search s CROSS JOIN tasks t${filter.label === undefined ? "" : " CROSS JOIN task_labels l"}`;
    id = "s.rowid";
    where.push("t.id = s.rowid AND task_search MATCH ?");
    values.push(matchExpression(filter.query));
  }
  return { sql: `FROM ${from} WHERE ${[...where, "t.deleted_at IS NULL"].join(" AND ")}`, id, values };
}

function count(store: Store, filter: TaskFilter): Pick<TaskPage, "total" | "total_capped"> {
  if (filter.query === undefined) {
    const { where, values } = conditions(filter, "t.blocked");
    const sql = `SELECT total(total) FROM task_counts t WHERE ${[...where, "label = ?"].join(" AND ")}`;
    return { total: store.column<number>(sql, ...values, filter.label ?? "")[0] ?? 0 };
  }
  const { sql, values } = source(filter);
  const [total = 0] = store.column<number>(
    `SELECT count(*) FROM (SELECT 1 ${sql} LIMIT ?)`,
    ...values,
    LIMITS.counted + 1,
  );
  return total > LIMITS.counted ? { total: LIMITS.counted, total_capped: true } : { total };
}

function summarise(store: Store, { blockers, agents, ...row }: Row): TaskSummary {
  const summary: TaskSummary = { ...row, labels: JSON.parse(row.labels) };
  if (blockers > 0) summary.blocked_by = blockersOf(store, row.id, BLOCKERS_SHOWN);
  if (agents !== "[]") summary.running = JSON.parse(agents);
  return summary;
}

/** A page of the tasks that match, newest first, shortened if its JSON would pass `answerLimit`. */
export function listTasks(store: Store, filter: TaskFilter, answerLimit?: number): TaskPage {
  const { limit = 50, cursor } = filter;
  const [before = Number.MAX_SAFE_INTEGER] = cursor === undefined ? [] : readCursor(cursor);
  const { sql, id, values } = source(filter);
  const rows = store.all<Row>(
    `SELECT t.id, (SELECT name FROM projects WHERE id = t.project_id) AS project,
       t.title, t.status, t.priority, t.labels, t.updated_at, t.blockers,
       (SELECT json_group_array(agent) FROM runs WHERE task_id = t.id AND status IN ('queued', 'running')) AS agents
     ${sql} AND ${id} < CAST(? AS INTEGER) ORDER BY ${id} DESC LIMIT ?`,
    ...values,
    before,
    limit + 1,
  );
  const tasks = rows.slice(0, limit).map((row) => summarise(store, row));
  const total = cursor === undefined && rows.length <= limit ? { total: rows.length } : count(store, filter);
  const page = (size: number): TaskPage => ({
    tasks: tasks.slice(0, size),
    ...total,
    next_cursor: rows.length > size ? String(rows[size - 1]?.id) : null,
  });
  return fit(page, limit, answerLimit);
}
