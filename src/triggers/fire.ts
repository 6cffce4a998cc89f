import { join } from "node:path";
import type { App } from "../app.ts";
import { findRepository } from "../git/repository.ts";
import { recover } from "../lifecycle/recover.ts";
import { startRun } from "../lifecycle/start_run.ts";
import { FridayError, messageOf } from "../model/errors.ts";
import type { Project } from "../model/project.ts";
import { slug } from "../model/text.ts";
import { addFiring, findFiring, isBusy, secondsToWait } from "../store/firings.ts";
import { ensureProject, getProject, listProjects, projectChoices } from "../store/projects.ts";
import { latestRun } from "../store/runs.ts";
import { addNote, createTask } from "../store/tasks.ts";
import { expandPath } from "../system/home.ts";
import { lockFile } from "../system/lock.ts";
import type { NamedTrigger } from "./list.ts";

export type Firing =
  | { status: "started" | "duplicate"; task_id: number; run_id: number }
  | { status: "skipped" }
  | { status: "limited"; retry_seconds: number };

async function projectOf({ store, env }: App, { name, project }: NamedTrigger): Promise<Project> {
  if (project !== undefined) {
    const isPath = /^[/~]/.test(project);
    return isPath ? ensureProject(store, await findRepository(expandPath(project, env))) : getProject(store, project);
  }
  const [only, other] = listProjects(store);
  if (only && !other) return only;
  throw new FridayError("invalid", `The trigger ${name} needs a "project". ${projectChoices(store)}`);
}

/** Starts the task's run, unless it has one. A firing whose run could not start is so completed by a redelivery. */
async function start(app: App, { name, agent, autonomy }: NamedTrigger, task_id: number): Promise<Firing> {
  const earlier = latestRun(app.store, task_id);
  if (earlier) return { status: "duplicate", task_id, run_id: earlier.id };
  try {
    return { status: "started", task_id, run_id: (await startRun(app, { task_id, agent, autonomy })).id };
  } catch (cause) {
    const text = app.masker.text(`The trigger ${name} made task ${task_id} but could not run it. ${messageOf(cause)}`);
    addNote(app.store, task_id, { author: "friday-dev", text });
    throw new FridayError("unavailable", text, { cause });
  }
}

/** Makes a task and a run for one firing. However many processes are given the same `key`, it happens once. */
export async function fire(
  app: App,
  trigger: NamedTrigger,
  { key, signal }: { key: string; signal: unknown },
): Promise<Firing> {
  const { store, masker } = app;
  const { id, title, description, priority } = trigger;
  using _lock = await lockFile(join(app.home.locks, `trigger-${slug(id)}`));
  const earlier = findFiring(store, id, key);
  if (earlier) return earlier.task_id === null ? { status: "skipped" } : await start(app, trigger, earlier.task_id);

  const retry_seconds = secondsToWait(store, id, trigger.maxPerHour);
  if (retry_seconds > 0) return { status: "limited", retry_seconds };
  await recover(app);
  if (trigger.cron !== undefined && isBusy(store, id)) {
    // Another server may come to this firing after the run has ended.
    addFiring(store, { trigger: id, key, task_id: null });
    return { status: "skipped" };
  }
  const project = await projectOf(app, trigger);
  const fields = masker.value({ title, description, priority, signal, labels: [`trigger:${trigger.name}`] });
  const task = store.transaction(() => {
    const task = createTask(store, project, fields);
    addFiring(store, { trigger: id, key, task_id: task.id });
    return task;
  });
  return await start(app, trigger, task.id);
}
