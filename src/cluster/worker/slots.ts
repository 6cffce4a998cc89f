import type { JsMsg } from "@nats-io/jetstream";
import { messageOf } from "../../model/errors.ts";
import { ORDERS } from "../link.ts";
import { openQueue } from "../orders.ts";
import { pause, unlessAborted } from "../waiting.ts";
import { takeOrder } from "./take_order.ts";
import type { Worker } from "./worker.ts";

const PULL_MS = 10_000;
const RETRY_MS = 500;

/** Fills a worker's slots from several queues. It asks for work only while one is free. */
export class Slots {
  readonly #busy = new Set<Promise<void>>();
  readonly #pulling = new Set<string>();
  #queues = new Set<string>();

  /** `onChange` is called when a slot is taken or comes free. */
  constructor(private readonly worker: Worker, readonly count: number, private readonly onChange: () => void) {}

  /** From now on, takes runs from these queues. */
  serve(queues: string[]): void {
    this.#queues = new Set(queues);
    for (const queue of this.#queues.difference(this.#pulling)) void this.#pull(queue);
  }

  async idle(): Promise<void> {
    while (this.#busy.size > 0) await Promise.all(this.#busy);
  }

  async #pull(queue: string): Promise<void> {
    const { app, link, draining } = this.worker;
    const wanted = (): boolean => this.#queues.has(queue) && !draining.aborted;
    this.#pulling.add(queue);
    while (wanted()) {
      try {
        const { reconnected } = this.worker;
        await unlessAborted(openQueue(link, queue), reconnected);
        const consumer = await link.js.consumers.get(ORDERS, queue);
        while (wanted()) {
          const full = this.#busy.size >= this.count;
          const next = full
            ? Promise.race(this.#busy)
            : consumer.next({ expires: PULL_MS }).then((message) => this.#accept(message, wanted()));
          await unlessAborted(next, reconnected);
        }
      } catch (error) {
        app.log.debug(`Cannot read the queue ${queue}: ${messageOf(error)}`);
        await pause(RETRY_MS, draining);
      }
    }
    this.#pulling.delete(queue);
  }

  #accept(message: JsMsg | null, wanted: boolean): void {
    if (message === null) return;
    // Another queue has filled the last slot since this one was asked.
    if (!wanted || this.#busy.size >= this.count) return message.nak();
    const done = takeOrder(this.worker, message).catch((error) => this.worker.app.log.error(messageOf(error))).finally(
      () => {
        this.#busy.delete(done);
        this.onChange();
      },
    );
    this.#busy.add(done);
  }
}
