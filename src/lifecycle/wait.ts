import type { App } from "../app.ts";
import { LIMITS } from "../model/limits.ts";
import { recover } from "./recover.ts";

export interface WaitOptions {
  /** At most `LIMITS.waitSeconds` count, unless it is Infinity. */
  seconds?: number;
  signal?: AbortSignal;
}

/** Waits until `done` holds, the time is up or the caller cancels. Dead jobs are noticed meanwhile. */
export async function waitUntil(app: App, done: () => boolean, { seconds = 0, signal }: WaitOptions): Promise<void> {
  const start = performance.now();
  const limit = seconds === Infinity ? seconds : Math.min(seconds, LIMITS.waitSeconds) * 1000;
  await recover(app);
  for (let waited = 0; !done() && waited < limit && !signal?.aborted; waited = performance.now() - start) {
    // Short runs are noticed soon after they end, and long ones cost little to watch.
    await new Promise((resolve) => setTimeout(resolve, Math.min(10 + waited / 20, 200, limit - waited)));
    await recover(app);
  }
}
