import { join } from "node:path";
import type { App } from "../../app.ts";
import { clearRemains } from "../../executor/confinement.ts";
import { FridayError, messageOf } from "../../model/errors.ts";
import { makeFolder, removeAll } from "../../system/files.ts";
import { lockFile } from "../../system/lock.ts";
import { serverName } from "../address.ts";
import { type Link, openLink, provision, readLease } from "../link.ts";
import { listPresent, mismatch, readIdentity, requireFreeName } from "../presence.ts";
import type { Presence } from "../protocol.ts";
import { pause, unlessAborted } from "../waiting.ts";
import { queuesOf, readAbilities } from "./abilities.ts";
import { spoolFolder } from "./reporter.ts";
import { Slots } from "./slots.ts";
import type { Worker } from "./worker.ts";
import { clearWorkspaces } from "./workspace.ts";

/** How often the worker looks again at which agents are ready, and at the hubs. */
const REFRESH_MS = 30_000;
const BEAT_MS = 2_000;

export interface WorkerOptions extends Pick<Worker, "name" | "draining" | "leaving" | "say"> {
  slots: number;
}

/** Why the hubs that are there cannot use this worker. Null if one can, or if none is there. */
async function hubProblem(link: Link): Promise<string | null> {
  const problems = [...(await listPresent(link, "hub")).values()].map((hub) => {
    const problem = mismatch(hub);
    return problem && `The hub on ${hub.host} cannot use this worker: ${problem}.`;
  });
  return problems.includes(null) ? null : problems[0] ?? null;
}

/** Takes the worker's folder, and ends what an earlier worker left running when it was killed. */
async function moveIn({ home }: App, root: string, name: string): Promise<Disposable> {
  const lock = await lockFile(join(root, "lock"), { signal: AbortSignal.abort() }).catch(() => {
    throw new FridayError("conflict", `The worker ${name} is already running on this machine. Choose another --name.`);
  });
  const spool = makeFolder(spoolFolder({ root }));
  for (const { name: marker } of [...Deno.readDirSync(spool)]) {
    clearRemains(home, marker);
    removeAll(join(spool, marker));
  }
  return lock;
}

/** Works for the cluster until `draining` aborts and its last run has ended. */
export async function serveRuns(app: App, options: WorkerOptions): Promise<void> {
  const { name, say, draining } = options;
  const root = join(app.home.root, "workers", name);
  using _lock = await moveIn(app, root, name);
  await using link = await openLink(app.settings(), { reconnect: true });
  const self = await readIdentity(app.home);
  const key = `worker.${name}`;
  await requireFreeName(link, {
    key,
    self,
    remedy: `Choose another --name, or if it has just died, wait ${link.leaseMs / 1000} s.`,
  });
  let told = await hubProblem(link);
  if (told !== null) throw new FridayError("conflict", told);

  let connection = new AbortController();
  const worker: Worker = {
    ...options,
    app,
    link,
    root,
    held: new Set(),
    occupied: new Set(),
    reconnected: connection.signal,
  };
  const over = new AbortController();
  const warn = (error: unknown): void => app.log.warn(messageOf(error));
  let abilities = await readAbilities(app.settings());
  let tidying = Promise.resolve();
  const slots = new Slots(
    worker,
    options.slots,
    () => tidying = tidying.then(() => clearWorkspaces(worker)).catch(warn),
  );
  const announce = async (): Promise<void> => {
    const runs = [...worker.held];
    const presence: Presence = { ...self, ...abilities, slots: slots.count, runs, draining: draining.aborted };
    await link.presence.put(key, JSON.stringify(presence));
    link.leaseMs = await readLease(link.manager);
  };
  const repeat = async (period: () => number, work: () => Promise<void>): Promise<void> => {
    for (await pause(period(), over.signal); !over.signal.aborted; await pause(period(), over.signal)) await work();
  };

  await announce();
  slots.serve(queuesOf(name, abilities));
  say(`Worker ${name} is connected to ${serverName(app.settings())}, with ${slots.count} slots.`);
  say(`Agents ready: ${abilities.agents.join(", ") || "none. See why with: friday-dev doctor"}`);
  // The server may have come back without its data.
  void repeat(
    () => Math.min(link.leaseMs / 4, BEAT_MS),
    () => unlessAborted(announce(), worker.reconnected).catch(() => provision(link).then(() => {}, () => {})),
  );
  void repeat(() => REFRESH_MS, async () => {
    abilities = await Promise.try(() => readAbilities(app.settings())).catch((error) => (warn(error), abilities));
    slots.serve(queuesOf(name, abilities));
    const problem = await hubProblem(link).catch(() => told);
    if (problem !== null && problem !== told) say(problem);
    told = problem;
  });
  void (async () => {
    for await (const { type } of link.nats.status()) {
      if (type === "disconnect") say("Lost the connection to NATS. Runs go on.");
      if (type !== "reconnect") continue;
      say("Connected to NATS again.");
      connection.abort(new Error("the connection was lost"));
      worker.reconnected = (connection = new AbortController()).signal;
    }
  })();

  while (!draining.aborted) await pause(REFRESH_MS, draining);
  announce().catch(() => {});
  await slots.idle();
  over.abort();
  await tidying;
  await link.presence.delete(key).catch(() => {});
}
