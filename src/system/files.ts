import { basename, dirname, join } from "node:path";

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

/** The text of the file at `path` without its line ending, or undefined if there is none. */
export function readRecord(path: string): string | undefined {
  return unlessMissing(() => Deno.readTextFileSync(path))?.trimEnd();
}

/** Like `readRecord`, for a file that an agent may have made a link, a pipe or huge. */
export function readPlainFile(path: string): string | undefined {
  const found = unlessMissing(() => Deno.lstatSync(path));
  return found?.isFile && found.size < 1024 * 1024 ? readRecord(path) : undefined;
}

function openFolders(path: string): void {
  if (!Deno.lstatSync(path).isDirectory) return;
  Deno.chmodSync(path, 0o700);
  for (const { name } of Deno.readDirSync(path)) openFolders(join(path, name));
}

/** Removes whatever is at `path`, read-only folders too. It follows no link. */
export function removeAll(path: string): void {
  try {
    unlessMissing(() => Deno.removeSync(path, { recursive: true }));
  } catch (error) {
    if (!(error instanceof Deno.errors.PermissionDenied)) throw error;
    openFolders(path);
    Deno.removeSync(path, { recursive: true });
  }
}

/** `path` with the links above it resolved, as git records it. A link at `path` itself stays. */
export function recordedPath(path: string): string {
  return join(unlessMissing(() => Deno.realPathSync(dirname(path))) ?? dirname(path), basename(path));
}
