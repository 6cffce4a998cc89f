import type { App } from "../app.ts";
import type { Autonomy } from "../model/autonomy.ts";
import { FridayError } from "../model/errors.ts";
import type { Task } from "../model/task.ts";
import { getRun, latestRun, type StoredRun, updateRun } from "../store/runs.ts";
import { getTask, projectOfTask } from "../store/tasks.ts";
import { newSeats, nextSeat, predecessor } from "../workspaces/choose.ts";
import { type Admission, admit } from "./admit.ts";
import { enqueue } from "./enqueue.ts";
import { requireIdle } from "./idle.ts";
import { dispatch } from "./queue.ts";
import { recoverRuns } from "./recover.ts";

interface Request extends Pick<Admission, "worker" | "confirm"> {
  task_id: number;
  autonomy?: Autonomy;
  /** Where the person is working, if not in the project's main checkout. */
  checkout?: string;
}

export interface RunRequest extends Request {
  agent: string;
  message?: string;
  model?: string;
  /** The run to carry on from, where a race has left the task several branches. */
  run_id?: number;
}

/** The task, which is free, and a way to record its new runs that holds only if it has stayed free. */
async function claim(app: App, taskId: number): Promise<{ task: Task; record(add: () => StoredRun[]): StoredRun[] }> {
  const { store } = app;
  await recoverRuns(app);
  const task = getTask(store, taskId);
  const seen = latestRun(store, taskId)?.id;
  requireIdle(store, taskId, "run");
  const record = (add: () => StoredRun[]): StoredRun[] => {
    const runs = store.transaction(() => {
      getTask(store, taskId);
      requireIdle(store, taskId, "run");
      const latest = latestRun(store, taskId)?.id;
      if (latest !== seen) {
        throw new FridayError("conflict", `Run ${latest} has just run task ${taskId}. Read it first.`);
      }
      const runs = add();
      dispatch(app);
      return runs;
    });
    return runs.map(({ id }) => getRun(store, id));
  };
  return { task, record };
}

/** Queues a run, starts it if a slot is free, and returns without waiting for it. */
export async function startRun(app: App, request: RunRequest): Promise<StoredRun> {
  const { store } = app;
  const { task_id, message = null } = request;
  const { task, record } = await claim(app, task_id);
  const previous = predecessor(store, request);
  const followed = message === null ? undefined : previous;
  const { agents: [agent = request.agent], autonomy, worker } = await admit(
    app.settings(projectOfTask(store, task_id).path),
    {
      agents: [request.agent],
      // A follow-up never gains autonomy unasked, and goes back to the machine that holds its conversation.
      autonomy: request.autonomy ?? (followed?.autonomy === "read-only" ? "read-only" : undefined),
      worker: request.worker ?? (followed && (followed.worker ?? "local")),
      subject: `task ${task_id}, "${task.title}",`,
      confirm: request.confirm,
    },
  );
  const model = request.model ?? (followed?.agent === agent ? followed.model : null);
  const seat = await nextSeat(app, { task, checkout: request.checkout }, previous);
  const fields = { task_id, agent, autonomy, worker, model, message };
  return record(() => [enqueue(store, { ...seat, ...fields })])[0] as StoredRun;
}

/** Queues one run of the task for each agent, each on a branch of its own. */
export async function startRace(app: App, request: Request & { agents: string[] }): Promise<StoredRun[]> {
  const { store } = app;
  const { task_id } = request;
  const { task, record } = await claim(app, task_id);
  const settings = app.settings(projectOfTask(store, task_id).path);
  const { agents, autonomy, worker } = await admit(settings, {
    ...request,
    subject: `task ${task_id}, "${task.title}",`,
  });
  const seats = await newSeats(app, { task, checkout: request.checkout }, agents);
  return record(() => {
    const runs = seats.map((seat, at) =>
      enqueue(store, { ...seat, task_id, agent: agents[at] as string, autonomy, worker })
    );
    for (const { id } of runs) updateRun(store, id, { race_id: runs[0]?.id });
    return runs;
  });
}
