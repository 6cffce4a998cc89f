import type { App } from "../../app.ts";
import { FridayError } from "../../model/errors.ts";
import { lastChange } from "../../store/tasks.ts";
import { type Link, openLink, setLease } from "../link.ts";
import { nameOf, parsePresence, readIdentity, requireFreeName } from "../presence.ts";
import { type Presence, WorkerName } from "../protocol.ts";
import { pause, unlessAborted } from "../waiting.ts";
import { answerQuestions } from "./answers.ts";
import type { Hub } from "./hub.ts";
import { Intake } from "./intake.ts";
import { Offers } from "./offers.ts";

/** How soon a run that another process queued or stopped is noticed. */
const POLL_MS = 50;
/** How often runs are looked over although nothing has changed, since time alone takes a worker away. */
const REVIEW_MS = 1_000;

/** Follows the workers' presence. Entries expire without a word, so it also keeps the time. */
async function watchWorkers(link: Link): Promise<Hub["workers"]> {
  const heard = new Map<string, { at: number; worker: Presence }>();
  const entries = await link.presence.watch({ key: "worker.*" });
  void (async () => {
    for await (const entry of entries) {
      const [name, worker] = [nameOf(entry), parsePresence(entry)];
      if (worker && WorkerName.safeParse(name).success) heard.set(name, { at: performance.now(), worker });
      else heard.delete(name);
    }
  })().catch(() => link.nats.close());
  return () => {
    for (const [name, { at }] of heard) if (performance.now() - at > link.leaseMs) heard.delete(name);
    return new Map([...heard].map(([name, { worker }]) => [name, worker]));
  };
}

/** Serves the workers over one connection, until `signal` aborts or the cluster's settings change. A fault throws. */
export async function runSession(app: App, options: { signal: AbortSignal; onReady(): void }): Promise<void> {
  const settings = app.settings();
  const self = await readIdentity(app.home);
  await using link = await unlessAborted(openLink(settings), options.signal);
  const key = `hub.${self.machine}`;
  const remedy = `If ${app.home.root} is a copy of that machine's, remove the file machine-id from it.`;
  await requireFreeName(link, { key, self, remedy });
  await setLease(link, settings.config.cluster.leaseSeconds * 1000);

  const over = new AbortController();
  const signal = AbortSignal.any([over.signal, options.signal]);
  const working = new Set<Promise<void>>();
  let fault: unknown;
  let woken = Promise.withResolvers<void>();
  const hub: Hub = {
    app,
    link,
    id: self.machine,
    signal,
    workers: await watchWorkers(link),
    wake: () => woken.resolve(),
    spawn(work) {
      const done = work().catch((error: unknown) => {
        if (!signal.aborted) fault = error;
        over.abort();
      }).finally(() => working.delete(done));
      working.add(done);
    },
  };
  using intake = new Intake(hub);
  const offers = new Offers(hub, intake);

  hub.spawn(async () => {
    await unlessAborted(link.nats.closed(), signal);
    throw new FridayError("unavailable", "The connection to NATS was lost.");
  });
  hub.spawn(() => intake.follow());
  hub.spawn(() => answerQuestions(hub));
  hub.spawn(async () => {
    const unchanged = (): boolean =>
      JSON.stringify(app.settings().config.cluster) === JSON.stringify(settings.config.cluster);
    for (; !signal.aborted && unchanged(); await pause(Math.min(link.leaseMs / 4, 2_000), signal)) {
      await link.presence.put(key, JSON.stringify(self));
      options.onReady();
    }
    over.abort();
  });
  hub.spawn(async () => {
    for (let seen = -1, due = 0; !signal.aborted; await Promise.race([woken.promise, pause(POLL_MS)])) {
      woken = Promise.withResolvers();
      if (seen === lastChange(app.store) && performance.now() < due) continue;
      [seen, due] = [lastChange(app.store), performance.now() + REVIEW_MS];
      await offers.review();
    }
  });

  await new Promise((resolve) => signal.aborted ? resolve(null) : signal.addEventListener("abort", resolve));
  if (fault === undefined) await Promise.race([link.presence.delete(key).catch(() => {}), pause(REVIEW_MS)]);
  await link.nats.close();
  while (working.size > 0) await Promise.all(working);
  if (fault !== undefined) throw fault;
}
