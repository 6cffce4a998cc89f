import type { App } from "../app.ts";
import { clearJobRemains, removeCleanCheckout } from "../executor/clean_checkout.ts";
import { emit } from "../executor/events.ts";
import { messageOf } from "../model/errors.ts";
import { type JobRecord, phaseOf } from "../model/lifecycle.ts";
import { workspaceOfJob } from "../store/workspaces.ts";
import { exists } from "../system/files.ts";
import { ifPossible } from "../system/paths.ts";
import { lockWorkspace } from "../workspaces/lock.ts";
import { environmentPath, forgetLastWord, readLastWord, sweepJobFiles } from "./job_files.ts";
import { announceEnding, openJobLog } from "./job_log.ts";
import { adoptRun, endJob, loseJob } from "./transitions/end.ts";

/** Says that a job was cut short because its supervisor `did` something. */
export function interruption({ kind }: Pick<JobRecord, "kind">, did: string): string {
  const remedy = kind === "run"
    ? "Its files are kept: run the task again to carry on."
    : "Nothing has landed and the work is kept: merge again.";
  return `The ${kind}'s supervisor ${did}. ${remedy}`;
}

export const ENDED_FROM_OUTSIDE = "was ended from outside, as by a restart, a kill or a lack of memory";

function recordLoss(app: App, job: JobRecord): void {
  const { store, home } = app;
  const { is } = phaseOf(job);
  const word = readLastWord(home, job);
  if (word && "ending" in word) return endJob(store, job, word.ending);
  const cause = is === "starting" ? "did not start" : ENDED_FROM_OUTSIDE;
  const error = interruption(job, word ? `crashed, which is a fault of friday-dev: ${word.crash}` : cause);
  if (is === "inherited") {
    return adoptRun(store, job.id, job.stop_requested ? { status: "stopped" } : { status: "interrupted", error });
  }
  const ending = loseJob(store, job, { error, repeatable: exists(environmentPath(home, job)) });
  forgetLastWord(home, job);
  ifPossible(() => {
    using log = openJobLog(app, job);
    if (ending) announceEnding(log, job.kind, ending);
    else {emit(log, {
        type: "error",
        text: `The supervisor ${word ? `crashed: ${word.crash}` : cause}. Another starts.`,
      });}
  });
}

/** Clears up after a job's supervisor. `lost` gives the job as it stands, if it still has none. */
export async function salvage(app: App, lost: () => JobRecord | undefined): Promise<void> {
  const { store, home } = app;
  const job = store.transaction(() => {
    const job = lost();
    if (job === undefined) return undefined;
    clearJobRemains(home, job.marker);
    recordLoss(app, job);
    return job;
  });
  if (job === undefined) return;
  sweepJobFiles(app);
  const workspace = workspaceOfJob(store, job);
  try {
    // If a new job has the workspace by now, it replaces the checkout itself.
    using _lock = await lockWorkspace(home, workspace, { signal: AbortSignal.abort() });
    await removeCleanCheckout(home, workspace);
  } catch (error) {
    app.log.debug(`The checkout of a check is left for later: ${messageOf(error)}`);
  }
}
