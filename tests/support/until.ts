import { setTimeout as sleep } from "node:timers/promises";

/** Polls until `probe` gives something truthy, and gives that. The deadline only ends a test that would hang. */
export async function until<T>(probe: () => T | Promise<T>, timeoutMs = 90_000): Promise<NonNullable<T>> {
  const deadline = Date.now() + timeoutMs;
  for (let pause = 10;; pause = Math.min(pause * 1.5, 200)) {
    const value = await probe();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Still not true after ${timeoutMs / 1000} s: ${probe}`);
    await sleep(pause);
  }
}
