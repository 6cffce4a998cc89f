import { setTimeout as sleep } from "node:timers/promises";
import { FridayError } from "../model/errors.ts";

/** Waits `ms`, or less if `signal` aborts. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => {});
}

/** Repeats a call to NATS until it works or `signal` aborts. A `FridayError` is an answer, and is not retried. */
export async function persist<T>(call: () => Promise<T>, signal: AbortSignal): Promise<T> {
  for (let wait = 50;; wait = Math.min(2 * wait, 1000)) {
    signal.throwIfAborted();
    try {
      return await call();
    } catch (error) {
      if (error instanceof FridayError) throw error;
      await pause(wait, signal);
    }
  }
}

/** Gives what `promise` does, unless `signal` aborts first. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
