import { dirname } from "node:path";

/** The result of `read`, or undefined if what it reads does not exist. */
export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof Deno.errors.NotFound || error instanceof Deno.errors.NotADirectory) return undefined;
    throw error;
  }
}

/** Whether anything is at `path`, a broken link included. */
export function exists(path: string): boolean {
  return unlessMissing(() => Deno.lstatSync(path)) !== undefined;
}

/** Makes the folder `path`, private to the user, and returns it. */
export function makeFolder(path: string): string {
  Deno.mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

/** Replaces the file at `path` in one step, so that a reader or a crash never meets half of it. */
export function replaceFile(path: string, text: string, mode = 0o600): void {
  const draft = `${path}.${crypto.randomUUID()}.tmp`;
  makeFolder(dirname(path));
  try {
    Deno.writeTextFileSync(draft, text, { mode, createNew: true });
    using file = Deno.openSync(draft, { write: true });
    file.syncDataSync();
    Deno.renameSync(draft, path);
  } finally {
    unlessMissing(() => Deno.removeSync(draft));
  }
}
