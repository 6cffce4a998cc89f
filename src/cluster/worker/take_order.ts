import type { JsMsg } from "@nats-io/jetstream";
import { RunFailure } from "../../executor/failure.ts";
import { messageOf } from "../../model/errors.ts";
import { Order, type Verdict } from "../protocol.ts";
import { holderSubject, isHeld, readStanding, type Standing } from "../reports.ts";
import { pause } from "../waiting.ts";
import { NotStarted, perform } from "./perform.ts";
import { persist } from "./persist.ts";
import { Reporter } from "./reporter.ts";
import type { Worker } from "./worker.ts";

/** How often the lease is renewed and a stop request looked for. It suits the shortest lease. */
const BEAT_MS = 500;
/** A run that loses this many workers may be what kills them. */
const STARTS = 3;
const GIVEN_UP: Verdict = {
  status: "interrupted",
  error: `${STARTS} times a worker was lost while it had this run. See whether it exhausts their memory.`,
};

function parseOrder(message: JsMsg): Order | null {
  try {
    return Order.parse(message.json());
  } catch {
    return null;
  }
}

/** Aborts `stop` once the hub asks for it. Reading again and again needs no repair after an outage. */
async function obeyStops({ link }: Worker, marker: string, stop: AbortController): Promise<void> {
  for (await pause(BEAT_MS, stop.signal); !stop.signal.aborted; await pause(BEAT_MS, stop.signal)) {
    const excess = (await link.stops.get(marker).catch(() => null))?.string();
    if (excess !== undefined) stop.abort(excess ? new RunFailure("over_budget", excess) : undefined);
  }
}

/** Claims the run, performs it and reports its end. Throws if the run turns out not to be this worker's. */
async function conduct(worker: Worker, order: Order, before: Standing): Promise<Verdict> {
  const { app: { masker }, link, name, held } = worker;
  const { marker, runId } = order;
  const id = crypto.randomUUID();
  const stop = new AbortController();
  using stack = new DisposableStack();
  const reporter = stack.use(new Reporter(worker, { ...order, attempt: id }, before));
  const answering = link.nats.subscribe(holderSubject(marker), { callback: (_, asking) => void asking?.respond() });
  stack.defer(() => answering.unsubscribe());
  await reporter.claim();
  held.add(marker);
  stack.defer(() => void held.delete(marker));
  stack.defer(() => stop.abort());
  void obeyStops(worker, marker, stop);

  if (before.starts >= STARTS) {
    await reporter.end(GIVEN_UP);
    return GIVEN_UP;
  }
  worker.say(`Run ${runId}: started`);
  const notices = before.starts > 0 ? ["The run's worker was lost, and its work with it. The run starts again."] : [];
  const signal = AbortSignal.any([stop.signal, worker.leaving, reporter.lost]);
  const verdict = masker.value(await perform({ worker, order, id, reporter, signal, notices }));
  if (verdict.status === "stopped" && worker.leaving.aborted && !stop.signal.aborted) {
    verdict.status = "interrupted";
    verdict.error = `Worker ${name} was shut down. The work so far is kept: run the task again to carry on.`;
  }
  await reporter.end(verdict);
  return verdict;
}

/**
 * Deals with one delivery from a queue. Only the worker whose verdict was stored acknowledges it: NATS would take any
 * worker's word, and then nobody would get the run again.
 */
export async function takeOrder(worker: Worker, message: JsMsg): Promise<void> {
  const { link, draining } = worker;
  const order = parseOrder(message);
  if (order === null) return message.term();
  const lease = setInterval(() => link.nats.isClosed() || message.working(), BEAT_MS);
  try {
    const standing = (): Promise<Standing> => persist(worker, () => readStanding(link, order), draining);
    let before = await standing();
    if (before.seq > 0 && !before.ended) {
      // A lease also runs out while NATS is down. The worker that has the run keeps it.
      if (await isHeld(link, order.marker, draining)) return;
      before = await standing();
    }
    if (!before.ended) worker.say(`Run ${order.runId}: ${(await conduct(worker, order, before)).status}`);
    message.ack();
  } catch (error) {
    if (error instanceof NotStarted || error === draining.reason) message.nak();
    else worker.say(`Run ${order.runId}: dropped, since ${messageOf(error)}`);
  } finally {
    clearInterval(lease);
  }
}
