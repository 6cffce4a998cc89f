import type { App } from "../app.ts";
import type { Config } from "../config/schema.ts";
import { branchTip, freeBranchName, resolveBase } from "../git/repository.ts";
import type { Job } from "../model/job.ts";
import type { PromptParts } from "../model/prompt.ts";
import type { Task } from "../model/task.ts";
import { clip } from "../model/text.ts";
import type { Budget } from "../model/usage.ts";
import { getPlan } from "../store/plans.ts";
import { runsOfTask, type StoredRun, totalUsage, updateRun, workspaceOf } from "../store/runs.ts";
import { now, type Store } from "../store/store.ts";
import { getTask, lastEdit, signalOf } from "../store/tasks.ts";

const EARLIER_RUNS = 10;
/** Characters for all previous steps together. Past it, the longest results are shortened. */
const STEPS_LENGTH = 400_000;

function earlierRuns(store: Store, run: StoredRun): PromptParts["earlierRuns"] {
  // A rival in a race works on another branch, and is no part of this run's history.
  const isRival = (other: StoredRun): boolean =>
    run.race_id !== null && other.race_id === run.race_id && other.branch !== run.branch;
  const earlier = runsOfTask(store, run.task_id).filter((other) => other.id < run.id && !isRival(other));
  const edited = lastEdit(store, run.task_id);
  return earlier.slice(-EARLIER_RUNS).map(({ id, agent, status, message, result, error, created_at }) => {
    // A follow-up outranks the task as input, but not a task that was edited after it.
    const outdated = created_at < edited;
    const parts = [outdated && message && `It was asked: ${message}`, result, error];
    const summary = parts.flatMap((part) => part ? [clip(part, 2000)] : []).join("\n\n");
    return { id, agent, status, message: message === null || outdated ? null : clip(message, 20_000), summary };
  });
}

function previousSteps(store: Store, task: Task): PromptParts["previousSteps"] {
  const share = Math.floor(STEPS_LENGTH / task.depends_on.length);
  return store.all<{ task_id: number; title: string; result: string | null }>(
    `SELECT t.id AS task_id, title,
       (SELECT result FROM runs WHERE task_id = t.id AND status = 'succeeded'
        ORDER BY merged_commit IS NOT NULL DESC, id DESC LIMIT 1) AS result
     FROM dependencies d JOIN tasks t ON t.id = d.depends_on WHERE d.task_id = ? AND deleted_at IS NULL`,
    task.id,
  ).map((step) => ({ ...step, result: clip(step.result ?? "", share) }));
}

/** The cap for one run, lowered to what its plan has left. */
function budgetOf(store: Store, run: StoredRun, config: Config): Budget {
  if (run.plan_id === null) return config.budget.run;
  const { budget } = getPlan(store, run.plan_id);
  const used = totalUsage(store, "plan_id", run.plan_id);
  const lower = (cap: number | undefined, total: number | undefined, spent: number): number | undefined =>
    total === undefined ? cap : Math.min(cap ?? Infinity, Math.max(0, total - spent));
  return {
    costUsd: lower(config.budget.run.costUsd, budget.costUsd, used.cost_usd ?? 0),
    tokens: lower(config.budget.run.tokens, budget.tokens, used.input_tokens + used.output_tokens),
  };
}

/** Describes a run that is about to start, from the store and the project's settings as they stand now. */
export async function describeJob(app: App, run: StoredRun): Promise<Job> {
  const { store } = app;
  const task = getTask(store, run.task_id, { deleted: true });
  const workspace = workspaceOf(store, run);
  const { config } = app.settings(workspace.repository);
  const { repository, base_branch } = workspace;
  // A plan's step starts from all that has landed by now.
  if (workspace.base_commit === "") {
    workspace.base_commit = (await resolveBase(repository, base_branch ?? undefined)).commit;
    workspace.branch = await freeBranchName(repository, run.branch);
    updateRun(store, run.id, { base_commit: workspace.base_commit, branch: workspace.branch });
  }
  const mergeFrom = run.conflict === null || base_branch === null ? null : await branchTip(repository, base_branch);
  if (mergeFrom !== run.conflict) updateRun(store, run.id, { conflict: mergeFrom });
  return {
    runId: run.id,
    taskId: task.id,
    marker: run.marker,
    agent: run.agent,
    autonomy: run.autonomy,
    model: run.model,
    workspace,
    prompt: app.masker.value({
      title: task.title,
      description: task.description,
      time: now(),
      earlierRuns: earlierRuns(store, run),
      followUp: run.message,
      signal: signalOf(store, task.id),
      previousSteps: previousSteps(store, task),
    }),
    sessions: run.sessions,
    mergeFrom,
    copy: config.copy,
    setup: config.setup ?? null,
    check: config.check ?? null,
    checkRetries: config.checkRetries,
    budget: budgetOf(store, run, config),
  };
}
