import type { App } from "../app.ts";
import { FridayError } from "../model/errors.ts";
import { remedy } from "../model/remedy.ts";
import type { WorkspaceRecord } from "../model/workspace.ts";
import { activeJobs } from "../store/jobs.ts";
import { planHolding } from "../store/plans.ts";
import type { Store } from "../store/store.ts";
import { lockWorkspace } from "../workspaces/lock.ts";

/** Refuses to `verb` a task that a run, a merge or a plan is working on. */
export function requireIdle(store: Store, task_id: number, verb: string): void {
  const [job] = activeJobs(store, "task_id", task_id);
  const plan_id = planHolding(store, task_id);
  if (job === undefined && plan_id === undefined) return;
  const cause = job === undefined
    ? `plan ${plan_id} is going to run it`
    : job.kind === "run"
    ? `run ${job.id} is active (${job.status})`
    : `its merge is ${job.status}`;
  const wait = job?.kind === "run"
    ? remedy("Wait for it", "get_run", { run_id: job.id, wait_seconds: 50 })
    : plan_id === undefined
    ? remedy("See how it stands", "get_task", { task_id })
    : remedy("Wait for the plan", "get_plan", { plan_id, wait_seconds: 50 });
  throw new FridayError("conflict", `Cannot ${verb} task ${task_id}: ${cause}. Wait for it, or stop it.`, {
    remedies: [wait, remedy("Stop it", "stop_agent", job || plan_id === undefined ? { task_id } : { plan_id })],
  });
}

/** How often a caller that waits for a workspace looks whether a job has got there first. */
const LOOK_MS = 400;

/** Takes a workspace for a caller that is no job. `requireFree` throws once there is no point in waiting. */
export async function holdWorkspace(
  { home }: App,
  workspace: WorkspaceRecord,
  { holder, requireFree, progress }: { holder: string; requireFree(): void; progress?(message: string): void },
): Promise<Disposable> {
  for (let onWait = progress;; onWait = undefined) {
    requireFree();
    const signal = AbortSignal.timeout(LOOK_MS);
    using stack = new DisposableStack();
    const lock = await lockWorkspace(home, workspace, { holder, onWait, signal }).catch((error) => {
      if (!signal.aborted) throw error;
    });
    if (!lock) continue;
    stack.use(lock);
    requireFree();
    return stack.move();
  }
}
