import type { App } from "../app.ts";
import { messageOf } from "../model/errors.ts";
import type { Run } from "../model/run.ts";
import { PRIORITIES } from "../model/task.ts";
import { updateRun } from "../store/runs.ts";
import { now } from "../store/store.ts";
import { defined, RUN_MARKER } from "../system/environment.ts";
import { identify } from "../system/identity.ts";
import { selfCommand } from "../system/self.ts";

const RANK = `CASE priority ${PRIORITIES.map((name, rank) => `WHEN '${name}' THEN ${rank}`).join(" ")} END`;

/** SQL that follows `FROM runs`: the queued runs that meet `condition`, in the order in which they should start. */
export function queueOrder(condition: string): string {
  return `INDEXED BY active_runs CROSS JOIN tasks t ON t.id = task_id
    WHERE runs.status IN ('queued', 'running') AND runs.status = 'queued' AND (${condition})
    ORDER BY ${RANK} DESC, runs.id`;
}

type Queued = Pick<Run, "id" | "started_at" | "waiting_for"> & { attempts: number; repository: string };

/** Why a project's runs cannot start with its config as it stands, or null. */
function configProblem(app: App, repository: string | null): string | null {
  try {
    app.settings(repository);
    return null;
  } catch (error) {
    return `a config that can be read: ${app.masker.text(messageOf(error))}`;
  }
}

/**
 * The queued runs that this machine has room for. A worker's run comes back here to be merged into its plan. A typo in
 * a config fails no run: it holds them until it is mended.
 */
function startable(app: App): Queued[] {
  const { store } = app;
  const [busy = 0] = store.column<number>(
    "SELECT count(*) FROM runs INDEXED BY supervised_runs WHERE status IN ('queued', 'running') AND supervisor NOT NULL",
  );
  const free = configProblem(app, null) ? 1 : app.settings().config.maxConcurrentRuns - busy;
  if (free <= 0) return [];
  const queued = store.all<Queued>(
    `SELECT runs.id, attempts, started_at, waiting_for, (SELECT path FROM projects WHERE id = project_id) AS repository
     FROM runs ${queueOrder("worker IS NULL OR outcome IS NOT NULL")}`,
  );
  const repositories = new Set(queued.map((run) => run.repository));
  const problems = new Map([...repositories].map((repository) => [repository, configProblem(app, repository)]));
  return queued.filter(({ id, repository, waiting_for }) => {
    const problem = problems.get(repository);
    if (problem && problem !== waiting_for) updateRun(store, id, { waiting_for: problem });
    return !problem;
  }).slice(0, free);
}

/** Starts a supervisor in a session of its own, so that it outlives this process and its group. */
function startSupervisor({ home, env }: App, runId: number): string {
  const { command, args } = selfCommand(["__supervise", String(runId)]);
  const child = new Deno.Command(command, {
    args,
    cwd: home.root,
    env: defined({ ...env, FRIDAY_DEV_HOME: home.root }),
    clearEnv: true,
    detached: true,
    stdin: "null",
    stdout: "null",
    stderr: "null",
  }).spawn();
  child.unref();
  return identify(child.pid) ?? `${child.pid} ended`;
}

/** Starts queued runs, the most pressing first, while `maxConcurrentRuns` allows. */
export function dispatch(app: App): void {
  const { store, env } = app;
  // A supervisor started from inside a run would get the agent's environment, and end with that run.
  if (env[RUN_MARKER] !== undefined) return;
  if (startable(app).length === 0) return;
  // A supervisor goes on only if it finds itself recorded, so a crash in here starts nothing.
  store.transaction(() => {
    for (const { id, attempts, started_at } of startable(app)) {
      updateRun(store, id, {
        status: "running",
        supervisor: startSupervisor(app, id),
        attempts: attempts + 1,
        waiting_for: null,
        started_at: started_at ?? now(),
      });
    }
  });
}
