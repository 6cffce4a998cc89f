import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { makeFolder, readRecord, unlessMissing } from "./files.ts";

export interface LockOptions {
  signal?: AbortSignal;
  /** What this process takes the lock for, such as "the merge of task 3". Those who wait are told. */
  holder?: string;
  /** Called once, if the wait is long enough for a person to notice. */
  onWait?(message: string): void;
}

const NOTICED_MS = 300;

/** Waits for the lock at `path`, across processes. The system releases it if the holder dies. */
export async function lockFile(path: string, { signal, holder = "", onWait }: LockOptions = {}): Promise<Disposable> {
  makeFolder(dirname(path));
  const file = Deno.openSync(path, { create: true, write: true, mode: 0o600 });
  const notice = setTimeout(() => onWait?.(`Waiting for ${lockHolder(path) || "another process"}`), NOTICED_MS);
  try {
    // A blocking lock could not be cancelled.
    while (!file.tryLockSync(true)) await sleep(5, undefined, { signal });
    if (file.statSync().size > 0) file.truncateSync();
    if (holder !== "") file.writeSync(new TextEncoder().encode(holder));
    return file;
  } catch (error) {
    file.close();
    throw error;
  } finally {
    clearTimeout(notice);
  }
}

/** What the last process to take the lock said of itself. Windows does not let a locked file be read. */
export function lockHolder(path: string): string | undefined {
  return Deno.build.os === "windows" ? undefined : readRecord(path);
}

/** Whether some process holds the lock now. This is true in any PID namespace, and of a suspended process. */
export function isLocked(path: string): boolean {
  using file = unlessMissing(() => Deno.openSync(path));
  return file !== undefined && !file.tryLockSync(false);
}
