import { setTimeout as sleep } from "node:timers/promises";
import { unlessMissing } from "../system/files.ts";

/** Git holds a ref's lock for a moment, and ours run no hook meanwhile. */
const STALE_MS = 3_000;

/** Waits for git's lock on the ref at `path` to go, and removes one that a killed git left. Only for our own refs. */
export async function clearRefLock(path: string): Promise<void> {
  const lock = `${path}.lock`;
  for (;;) {
    const made = unlessMissing(() => Deno.lstatSync(lock))?.mtime;
    if (!made) return;
    if (Math.abs(Date.now() - made.getTime()) > STALE_MS) return unlessMissing(() => Deno.removeSync(lock));
    await sleep(50);
  }
}
