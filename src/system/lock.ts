import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { makeFolder } from "./files.ts";

/** Waits for the lock at `path`, across processes. The system releases it if the holder dies. */
export async function lockFile(path: string, signal?: AbortSignal): Promise<Disposable> {
  makeFolder(dirname(path));
  const file = Deno.openSync(path, { create: true, write: true, mode: 0o600 });
  try {
    // A blocking lock could not be cancelled.
    while (!file.tryLockSync(true)) await sleep(5, undefined, { signal });
    return file;
  } catch (error) {
    file.close();
    throw error;
  }
}
