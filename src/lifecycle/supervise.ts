import { type App, openApp } from "../app.ts";
import { announce, emit, type Sink } from "../executor/events.ts";
import { execute } from "../executor/execute.ts";
import { RunFailure } from "../executor/failure.ts";
import { messageOf } from "../model/errors.ts";
import { blankOutcome, type Outcome } from "../model/run.ts";
import { logPath } from "../store/log_file.ts";
import { LogWriter } from "../store/log_writer.ts";
import { getRun, type StoredRun } from "../store/runs.ts";
import { identify } from "../system/identity.ts";
import { openBoard } from "./board.ts";
import { announceEnding, type Ending, endRun, holdForLanding, needsLanding } from "./end_run.ts";
import { describeJob } from "./job.ts";
import { recordSession, recordUsage } from "./progress.ts";
import { INTERRUPTED, recoverRuns } from "./recover.ts";

interface Supervision {
  app: App;
  run: StoredRun;
  sink: Sink;
  stop: AbortController;
}

async function perform({ app, run, sink, stop }: Supervision): Promise<Outcome> {
  const { store } = app;
  const job = await describeJob(app, run);
  const settings = app.settings(job.workspace.repository);
  announce(sink, ...settings.notices);
  return await execute(job, {
    ...sink,
    settings,
    board: openBoard(app, run),
    signal: stop.signal,
    onSession: (agent, session) => recordSession(store, run.id, { agent, session }),
    onUsage(usage) {
      const excess = recordUsage(store, run, usage);
      if (excess) stop.abort(new RunFailure("over_budget", excess));
    },
  });
}

/** Merges a plan's run into the plan's branch. Gives the reason if it could not. */
async function land({ app, run, sink, stop }: Supervision, outcome: Outcome): Promise<string | undefined> {
  holdForLanding(app.store, run.id, outcome);
  try {
    const { mergeRun } = await import("../landing/merge.ts");
    const { commit } = await mergeRun(app, getRun(app.store, run.id), {
      method: "squash",
      signal: stop.signal,
      progress: (text) => announce(sink, text),
    });
    announce(sink, `Merged into ${run.base_branch} as ${commit.slice(0, 12)}`);
  } catch (error) {
    emit(sink, { type: "error", text: messageOf(error) });
    return app.masker.text(messageOf(error));
  }
}

/** Takes the run to its end, and closes its log before anyone can see that it has ended. */
async function conduct(app: App, run: StoredRun, stop: AbortController): Promise<[Ending, string?]> {
  using log = new LogWriter(logPath(app.home, run.id));
  const sink: Sink = { masker: app.masker, onEvent: (event) => log.write(event) };
  const supervision = { app, run, sink, stop };
  const outcome = run.outcome ?? await perform(supervision);
  const landingError = needsLanding(run, outcome) ? await land(supervision, outcome) : undefined;
  // A signal that nobody asked for, as at shutdown.
  const cutShort = outcome.status === "stopped" && !getRun(app.store, run.id).stop_requested;
  const ending = cutShort ? { ...outcome, ...INTERRUPTED } : outcome;
  announceEnding(sink, ending);
  return [ending, landingError];
}

/** The whole life of a supervisor: the process that `dispatch` starts for one run. */
export async function supervise([id]: string[]): Promise<number> {
  const stop = new AbortController();
  let signalled = false;
  Deno.addSignalListener(Deno.build.os === "windows" ? "SIGBREAK" : "SIGTERM", () => {
    signalled = true;
    stop.abort();
  });
  const app = openApp(Deno.env.toObject());
  const { store, masker } = app;
  // Taking the write lock waits out the transaction that started this process.
  const run = store.transaction(() => getRun(store, Number(id)));
  if (run.supervisor !== identify(Deno.pid)) return 1;
  if (run.stop_requested) stop.abort();

  const [ending, landingError] = await conduct(app, run, stop).catch((cause): [Ending] => {
    return [{
      ...blankOutcome(run.agent),
      status: "failed",
      reason: "setup_failed",
      error: masker.text(messageOf(cause)),
    }];
  });
  const shuttingDown = signalled && !getRun(store, run.id).stop_requested;
  // The merge is left for `recoverRuns` to start again.
  if (shuttingDown && landingError !== undefined) return 1;
  endRun(app, run.id, ending, landingError);
  if (!shuttingDown) await recoverRuns(app);
  return 0;
}
