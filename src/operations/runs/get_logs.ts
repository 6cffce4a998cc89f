import * as z from "zod";
import { recover } from "../../lifecycle/recover.ts";
import { FridayError } from "../../model/errors.ts";
import type { LogEvent } from "../../model/event.ts";
import type { MergeStatus } from "../../model/merge.ts";
import { fit, readCursor } from "../../model/paging.ts";
import { isActive, type RunStatus } from "../../model/run.ts";
import { jobLogPath, readLog, tailOffset } from "../../store/log_file.ts";
import { getMerge } from "../../store/merges.ts";
import { chooseRun } from "../../store/runs.ts";
import * as field from "../fields.ts";
import { operation } from "../operation.ts";

export interface LogPage {
  run_id: number;
  /** Set if the log is that of a merge of the run. */
  merge_id?: number;
  status: RunStatus | MergeStatus;
  events: LogEvent[];
  /** Null once the run has ended and all its events have been given. */
  next_cursor: string | null;
}

const MOST_EVENTS = 10_000;

export default operation({
  name: "get_logs",
  title: "Get logs",
  description:
    "Read the log of a run, of a task's latest run, or of a merge. next_cursor is null once there will be no more.",
  audience: "model",
  hints: { readOnly: true },
  input: z.object({
    run_id: field.id.optional(),
    task_id: field.id.optional(),
    merge_id: field.id.optional().describe("A merge's id"),
    cursor: field.cursor,
    tail: z.int().min(0).optional().describe("Start this many events before the end"),
    limit: z.int().min(1).optional().describe("Default 200"),
  }),
  command: {
    words: "logs",
    positionals: ["task_id"],
    examples: ["logs 12 --follow", "logs --run 40 --tail 20", "logs --merge 7"],
  },
  async handler({ run_id, task_id, merge_id, cursor, tail, limit }, { app, answerLimit }): Promise<LogPage> {
    await recover(app);
    const [kind, named] = merge_id === undefined ? ["run", run_id] as const : ["merge", merge_id] as const;
    const [id = named, offset] = cursor === undefined ? [] : readCursor(cursor, 2);
    if (id !== (named ?? id)) {
      throw new FridayError(
        "invalid",
        `cursor belongs to ${kind} ${id}, not ${named}. Leave it out to start again.`,
      );
    }
    // The status is read first: a log is whole by the time that its run has ended.
    const job = merge_id === undefined ? chooseRun(app.store, { run_id: id, task_id }) : getMerge(app.store, merge_id);
    const path = jobLogPath(app.home, { kind, id: job.id });
    const last = offset === undefined && tail !== undefined ? Math.min(tail, MOST_EVENTS) : undefined;
    const start = offset ?? (last === undefined ? 0 : tailOffset(path, last));
    const count = Math.min(limit ?? last ?? 200, MOST_EVENTS);
    const { events, ends } = readLog(path, start, { limit: count, bytes: last ? Infinity : answerLimit });
    const whole = isActive(job) ? Infinity : tailOffset(path, 0);
    const page = (size: number): LogPage => {
      // A tail that is too long for one answer loses its start, not its end.
      const [from, to] = last === undefined ? [0, size] : [events.length - size, events.length];
      const end = ends[to - 1] ?? start;
      const more = isActive(job) || (end < whole && events.length > 0);
      return {
        ..."run_id" in job ? { run_id: job.run_id, merge_id } : { run_id: job.id },
        status: job.status,
        events: events.slice(from, to),
        next_cursor: more ? `${job.id}:${end}` : null,
      };
    };
    return fit(page, events.length, answerLimit);
  },
});
