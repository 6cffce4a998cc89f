import type { App } from "../app.ts";
import { requireCurrentTrust } from "../config/trust.ts";
import { branchTip, createBranch, freeBranchName, resolveBase } from "../git/repository.ts";
import { type Admission, admit } from "../lifecycle/admit.ts";
import { requireIdle } from "../lifecycle/idle.ts";
import { dispatch } from "../lifecycle/queue.ts";
import { recoverRuns } from "../lifecycle/recover.ts";
import { advancePlan } from "../lifecycle/transitions/steps.ts";
import { FridayError } from "../model/errors.ts";
import type { Plan } from "../model/plan.ts";
import type { Project } from "../model/project.ts";
import type { Budget } from "../model/usage.ts";
import { blockersOf, dependenciesOf } from "../store/dependencies.ts";
import { createPlan, getPlan } from "../store/plans.ts";
import { latestRun, updateRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask, projectOfTask } from "../store/tasks.ts";
import { reviveBranch } from "../workspaces/choose.ts";
import { findPlannedWork } from "../workspaces/planned_work.ts";

export interface PlanRequest extends Pick<Admission, "autonomy" | "worker" | "confirm"> {
  taskIds: number[];
  agent: string;
  into?: string;
  /** Where the person is working. A new branch starts from what is checked out there. */
  checkout: string;
  budget: Budget;
}

/** Refuses tasks that one plan cannot run together. Gives those that it has yet to do. */
function checkTasks(store: Store, project: Project, ids: Set<number>): number[] {
  return [...ids].filter((id) => {
    const task = getTask(store, id);
    if (task.project !== project.name) {
      const cause = `Task ${id} is in ${task.project}, not ${project.name}`;
      throw new FridayError("invalid", `${cause}. A plan runs in one project: make one for each.`);
    }
    requireIdle(store, id, "plan");
    if (task.status === "done") return false;
    const outside = blockersOf(store, id).filter((blocker) => !ids.has(blocker));
    if (outside.length === 0) return true;
    const cause = `Task ${id} depends on ${outside.join(", ")}, which is neither done nor in the plan`;
    throw new FridayError("invalid", `${cause}. Add it to task_ids, or finish it first.`);
  });
}

/** Refuses to start from a commit that lacks work which an earlier plan landed only on its own branch. */
async function checkStart(
  store: Store,
  project: Project,
  { open, start }: { open: number[]; start: string },
): Promise<void> {
  const taskIds = open.flatMap((id) => dependenciesOf(store, id));
  const work = await findPlannedWork(store, project.path, { taskIds, start });
  if (work === null) return;
  throw new FridayError(
    "conflict",
    `The work of task ${work.taskId} is on ${work.branch}, and this plan would start without it. ` +
      `Pass into "${work.branch}", or merge that branch first.`,
  );
}

/** Records a plan and starts its first steps. From then on, each run that ends moves it along. */
export async function startPlan(app: App, request: PlanRequest): Promise<Plan> {
  const { store } = app;
  const ids = new Set(request.taskIds);
  await recoverRuns(app);
  const project = projectOfTask(store, request.taskIds[0] ?? 0);
  const open = checkTasks(store, project, ids);
  if (open.length === 0) throw new FridayError("conflict", "All of these tasks are done. Name some that are not.");
  const settings = app.settings(project.path);
  requireCurrentTrust(settings);
  const subject = `${open.length} tasks of ${project.name}`;
  const { agents: [agent = request.agent], autonomy, worker } = await admit(settings, {
    ...request,
    agents: [request.agent],
    subject,
  });

  const tip = request.into === undefined ? null : await branchTip(project.path, request.into);
  const start = tip ?? (await resolveBase(request.checkout, settings.config.baseBranch)).commit;
  await checkStart(store, project, { open, start });
  // Steps carry on from their tasks' earlier work, which has to be there.
  for (const run of open.map((id) => latestRun(store, id))) {
    if (run?.commit && run.merged_commit === null && !await reviveBranch(store, run)) {
      updateRun(store, run.id, { commit: null });
    }
  }
  const [number] = store.column<number>("SELECT coalesce(max(id), 0) + 1 FROM plans");
  const branch = request.into ?? await freeBranchName(project.path, `friday/plan-${number}`);
  if (tip === null) await createBranch(project.path, branch, start);

  const { costUsd = settings.config.budget.plan.costUsd, tokens = settings.config.budget.plan.tokens } = request.budget;
  return store.transaction(() => {
    checkTasks(store, project, ids);
    const { id } = createPlan(store, project, {
      branch,
      agent,
      autonomy,
      worker,
      budget: { costUsd, tokens },
      taskIds: [...ids],
    });
    advancePlan(app, id);
    dispatch(app);
    return getPlan(store, id);
  });
}
