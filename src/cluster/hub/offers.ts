import { settingsFor } from "../../lifecycle/queue.ts";
import { explainWait, queuedRemoteRuns, type RemoteRun, remoteRuns } from "../../store/remote_runs.ts";
import { projectOfTask } from "../../store/tasks.ts";
import { openQueue, placeOrder, queueFor } from "../orders.ts";
import type { Verdict } from "../protocol.ts";
import { appendReport, isHeld, readStanding } from "../reports.ts";
import { pause } from "../waiting.ts";
import { projectKey } from "./briefing.ts";
import type { Hub } from "./hub.ts";
import type { Intake } from "./intake.ts";
import { placeRun } from "./placement.ts";

const ABANDONED: Verdict = {
  status: "stopped",
  error: "Its worker did not answer, so its work could not be collected.",
};

/** What this session has done about a run. */
interface Tracked {
  /** When its order was last placed, and in which queue. */
  offeredAt?: number;
  queue?: string;
  /** When a worker last said that it holds the run. */
  heldAt: number;
  stopping?: boolean;
}

/** Keeps the queues and the stop requests in NATS in step with the runs in the store. */
export class Offers {
  readonly #tracked = new Map<string, Tracked>();
  readonly #queues = new Set<string>();

  constructor(private readonly hub: Hub, private readonly intake: Intake) {}

  async review(): Promise<void> {
    const { app, app: { store }, link } = this.hub;
    const workers = this.hub.workers();
    const runs = remoteRuns(store);
    const active = new Set(runs.map(({ marker }) => marker));
    for (const marker of new Set([...this.#tracked.keys(), ...this.intake.markers]).difference(active)) {
      this.#tracked.delete(marker);
      this.intake.forget(marker);
    }

    const free = new Map([...workers].map(([name, { slots }]) => [name, slots]));
    const held = new Set([...workers.values()].flatMap(({ runs }) => runs));
    const waits: [RemoteRun, string | null][] = [];
    const offers: RemoteRun[] = [];
    for (const run of runs.filter(({ status }) => status === "running")) {
      const tracked = this.#track(run);
      free.set(run.worker, (free.get(run.worker) ?? 0) - 1);
      if (run.stop_requested && !tracked.stopping) this.#stop(run, tracked);
      if (held.has(run.marker)) tracked.heldAt = performance.now();
      const lost = performance.now() - tracked.heldAt > link.leaseMs;
      waits.push([run, lost ? `worker ${run.worker}, which has gone silent, or one that takes its place` : null]);
      // NATS offers it again by itself. This is for a server that has lost its data.
      if (lost) offers.push(run);
    }

    // Only as many as can start are offered, so that a pressing run that comes later still goes first.
    const known = new Map<string, ReturnType<typeof settingsFor>>();
    const places = new Map<string, ReturnType<typeof placeRun>>();
    for (const run of queuedRemoteRuns(store)) {
      const owner = `${run.repository}\0${run.plan_id}`;
      const settings = known.get(owner) ?? settingsFor(app, run, app.env);
      known.set(owner, settings);
      if ("waiting_for" in settings) {
        waits.push([run, settings.waiting_for]);
        continue;
      }
      const kind = JSON.stringify([run.worker, run.agent, run.autonomy]);
      const place = places.get(kind) ?? placeRun(run, workers);
      places.set(kind, place);
      place.able = place.able.filter((name) => (free.get(name) ?? 0) > 0);
      const [taker] = place.able;
      waits.push([run, taker === undefined ? place.waitingFor : "a worker to pick it up"]);
      if (taker === undefined) continue;
      free.set(taker, (free.get(taker) ?? 0) - 1);
      offers.push(run);
    }

    const news = waits.filter(([run, text]) => run.waiting_for !== text);
    if (news.length > 0) store.transaction(() => news.forEach(([run, text]) => explainWait(store, run, text)));
    for (const run of offers) await this.#offer(run);
  }

  #track({ marker }: RemoteRun): Tracked {
    const tracked = this.#tracked.get(marker) ?? { heldAt: performance.now() };
    this.#tracked.set(marker, tracked);
    return tracked;
  }

  async #offer(run: RemoteRun): Promise<void> {
    const { app: { store }, link, id } = this.hub;
    const tracked = this.#track(run);
    if (run.status === "queued") tracked.heldAt = performance.now();
    if (performance.now() - (tracked.offeredAt ?? -Infinity) < link.leaseMs) return;
    const { worker, agent, autonomy, marker } = run;
    const queue = tracked.queue ??= queueFor(worker === "any" ? { agent, autonomy } : { worker: worker.toLowerCase() });
    if (!this.#queues.has(queue)) await openQueue(link, queue);
    this.#queues.add(queue);
    const project = await projectKey(id, projectOfTask(store, run.task_id));
    await placeOrder(link, queue, { hub: id, marker, runId: run.id, project });
    tracked.offeredAt = performance.now();
  }

  /** Asks the run's worker to stop. If none answers for the run, it ends the run in the worker's place. */
  #stop({ marker }: RemoteRun, tracked: Tracked): void {
    const { link, signal, id } = this.hub;
    tracked.stopping = true;
    this.hub.spawn(async () => {
      await link.stops.put(marker, "");
      const key = { hub: id, marker };
      for (; this.#tracked.has(marker); await pause(link.leaseMs / 4, signal)) {
        if (await isHeld(link, marker, signal) || !this.#tracked.has(marker)) continue;
        const { seq, ended, ...totals } = await readStanding(link, key);
        const report = { ...totals, id: crypto.randomUUID(), events: [], verdict: ABANDONED };
        if (ended || await appendReport(link, key, { report, after: seq }) !== null) return;
      }
    });
  }
}
