import { didYouMean } from "../../model/suggest.ts";
import type { RemoteRun } from "../../store/remote_runs.ts";
import { inability, mismatch } from "../presence.ts";
import type { Presence } from "../protocol.ts";

/** How many workers an explanation names. */
const NAMED = 5;

function obstacle(worker: Presence, run: RemoteRun): string | null {
  return mismatch(worker) ?? (worker.draining ? "it is draining" : inability(worker, run));
}

/** The workers that could take `run`, and what it waits for until one does. */
export function placeRun(run: RemoteRun, workers: Map<string, Presence>): { able: string[]; waitingFor: string } {
  const named = run.worker !== "any";
  const asked = [...workers].filter(([name]) => !named || name === run.worker.toLowerCase())
    .map(([name, worker]) => ({ name, obstacle: obstacle(worker, run) }));
  const able = asked.filter(({ obstacle }) => obstacle === null).map(({ name }) => name);
  const wanted = named ? `worker ${run.worker}` : `a worker that can run ${run.agent} at ${run.autonomy}`;
  if (able.length > 0) return { able, waitingFor: `a free slot on ${wanted}` };
  if (asked.length > 0) {
    const reasons = asked.slice(0, NAMED).map(({ name, obstacle }) => `${name} cannot take it: ${obstacle}.`);
    return { able, waitingFor: `${wanted}. ${reasons.join(" ")}` };
  }
  const absent = named
    ? `It is not connected.${didYouMean(run.worker, [...workers.keys()])}`
    : "None is connected: start `friday-dev worker` on a machine.";
  return { able, waitingFor: `${wanted}. ${absent}` };
}
