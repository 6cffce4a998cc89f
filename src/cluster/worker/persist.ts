import { FridayError, messageOf } from "../../model/errors.ts";
import { pause, unlessAborted } from "../waiting.ts";
import type { Worker } from "./worker.ts";

const LONGEST_PAUSE_MS = 1_000;

/** Repeats a call to NATS until it works or `signal` aborts. A `FridayError` is an answer, and is not retried. */
export async function persist<T>(worker: Worker, call: () => Promise<T>, signal: AbortSignal): Promise<T> {
  let told = false;
  for (let wait = 50;; wait = Math.min(2 * wait, LONGEST_PAUSE_MS)) {
    signal.throwIfAborted();
    try {
      return await unlessAborted(call(), worker.reconnected);
    } catch (error) {
      if (error instanceof FridayError) throw error;
      if (wait === LONGEST_PAUSE_MS && !told) worker.say(`Waiting for NATS or the hub: ${messageOf(error)}`);
      told ||= wait === LONGEST_PAUSE_MS;
      await pause(wait, signal);
    }
  }
}
