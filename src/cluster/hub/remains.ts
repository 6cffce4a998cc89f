import { JetStreamApiError } from "@nats-io/jetstream";
import { type Link, REPORTS } from "../link.ts";
import { discard } from "../objects.ts";

/** What a run has in NATS. It stays for as long as its reports may have to be replayed. */
export interface Remains {
  /** Its reports' places in their stream, oldest first. */
  reports: number[];
  objects: string[];
}

/**
 * Clears NATS of a run that has ended, and makes any worker that still has it let go. An order that is left in a queue
 * goes when a worker takes it and hears that the run has ended.
 */
export async function clearRun(link: Link, marker: string, { reports, objects }: Remains): Promise<void> {
  await link.stops.put(marker, "");
  // Purging the subject would make some NATS versions skip other runs' reports. The last report goes last, since it
  // is what shuts out earlier workers.
  for (const seq of reports) {
    await link.manager.streams.deleteMessage(REPORTS, seq, false).catch((error) => {
      if (!(error instanceof JetStreamApiError)) throw error;
    });
  }
  for (const name of objects) if (name.startsWith(`${marker}/`)) await discard(link, name);
}
