import * as z from "zod";
import { FridayError } from "../model/errors.ts";
import { NO_USAGE } from "../model/usage.ts";
import { type Link, REPORTS } from "./link.ts";
import { pack, unpack } from "./objects.ts";
import { isOvertaken } from "./orders.ts";
import { Report, type RunKey } from "./protocol.ts";
import { pause } from "./waiting.ts";

const ASK_MS = 500;

/** Where a run's reports stand: the last of them, and its place in the stream. */
export interface Standing extends Pick<Report, "starts" | "logged" | "usage"> {
  seq: number;
  id?: string;
  ended: boolean;
}

export function reportSubject({ hub, marker }: RunKey): string {
  return `friday.reports.${hub}.${marker}`;
}

export function questionSubject(hub: string): string {
  return `friday.hub.${hub}`;
}

export function holderSubject(marker: string): string {
  return `friday.holder.${marker}`;
}

export async function readReport(link: Link, message: Uint8Array): Promise<z.output<typeof Report>> {
  const { data, error } = Report.safeParse(await unpack(link, message));
  if (error) throw new FridayError("invalid", `A report is malformed: ${z.prettifyError(error)}`);
  return data;
}

export async function readStanding(link: Link, run: RunKey): Promise<Standing> {
  const last = await link.manager.streams.getMessage(REPORTS, { last_by_subj: reportSubject(run) });
  if (last === null) return { seq: 0, starts: 0, logged: 0, usage: NO_USAGE, ended: false };
  const { id, starts, logged, usage, verdict } = await readReport(link, last.data);
  return { seq: last.seq, id, starts, logged, usage, ended: verdict !== undefined };
}

/**
 * Adds a report, but only directly after the one at `after`, and gives its place. Null if another has come between.
 * So the server itself shuts out a worker that has been replaced, and a repeated call adds nothing twice.
 */
export async function appendReport(
  link: Link,
  run: RunKey,
  { report, after }: { report: Report; after: number },
): Promise<number | null> {
  const message = await pack(link, run.marker, report);
  try {
    return (await link.js.publish(reportSubject(run), message, { expect: { lastSubjectSequence: after } })).seq;
  } catch (error) {
    if (!isOvertaken(error)) throw error;
    const { id, seq } = await readStanding(link, run);
    return id === report.id ? seq : null;
  }
}

/** Whether a worker answers for the run within half a lease. After an outage it needs a moment to reconnect. */
export async function isHeld(link: Link, marker: string, signal: AbortSignal): Promise<boolean> {
  const end = performance.now() + link.leaseMs / 2;
  const answer = Promise.withResolvers<boolean>();
  let held = false;
  while (!held && performance.now() < end) {
    signal.throwIfAborted();
    link.nats.request(holderSubject(marker), undefined, { timeout: link.leaseMs / 2 })
      .then(() => answer.resolve(held = true), () => {});
    await Promise.race([answer.promise, pause(ASK_MS, signal)]);
  }
  return held;
}
