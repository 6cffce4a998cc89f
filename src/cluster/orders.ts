import { createHash } from "node:crypto";
import { AckPolicy, JetStreamApiCodes, JetStreamApiError } from "@nats-io/jetstream";
import { nanos } from "@nats-io/transport-node";
import type { Autonomy } from "../model/autonomy.ts";
import { slug } from "../model/text.ts";
import { type Link, ORDERS } from "./link.ts";
import { type Order, PROTOCOL } from "./protocol.ts";

/** How many workers can wait at one queue. */
const WAITING = 16_384;

/** The queue of one worker, or of all that have an agent ready at an autonomy. Other protocols have other queues. */
export function queueFor(target: { worker: string } | { agent: string; autonomy: Autonomy }): string {
  const words = "worker" in target ? [target.worker] : ["any", target.agent.toLowerCase(), target.autonomy];
  const digest = createHash("sha256").update([PROTOCOL, ...words].join("\0")).digest("hex").slice(0, 12);
  return `${slug(words.join(" "))}-${digest}`;
}

/** Whether a publication was refused because its subject did not end where the publisher expected. */
export function isOvertaken(error: unknown): boolean {
  return error instanceof JetStreamApiError && error.code === JetStreamApiCodes.StreamWrongLastSequence;
}

/** Makes the queue if need be, and gives it the lease that is in force. */
export async function openQueue({ manager: { consumers }, leaseMs }: Link, queue: string): Promise<void> {
  const ack_wait = nanos(leaseMs);
  const { config } = await consumers.info(ORDERS, queue).catch(() =>
    consumers.add(ORDERS, {
      durable_name: queue,
      filter_subject: `friday.orders.${queue}.*`,
      ack_policy: AckPolicy.Explicit,
      ack_wait,
      max_ack_pending: -1,
      max_waiting: WAITING,
    })
  );
  if (config.ack_wait !== ack_wait) await consumers.update(ORDERS, queue, { ack_wait });
}

/** Puts a run in a queue, unless it is there already. */
export async function placeOrder(link: Link, queue: string, order: Order): Promise<void> {
  const subject = `friday.orders.${queue}.${order.marker}`;
  await link.js.publish(subject, JSON.stringify(order), { expect: { lastSubjectSequence: 0 } }).catch((error) => {
    if (!isOvertaken(error)) throw error;
  });
}
