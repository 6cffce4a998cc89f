import { join } from "node:path";
import type { LogEvent } from "../model/event.ts";
import type { JobId } from "../model/lifecycle.ts";
import { unlessMissing } from "../system/files.ts";
import type { Home } from "../system/home.ts";

/** Events of a log, and the byte offset just after each. */
export interface LogSlice {
  events: LogEvent[];
  ends: number[];
}

const NEWLINE = 10;
/** Larger than any one line. */
const CHUNK = 256 * 1024;

/** A run's log: one JSON event on each line, only ever appended to. */
export function logPath(home: Home, runId: number): string {
  return join(home.logs, `${runId}.jsonl`);
}

export function jobLogPath(home: Home, { kind, id }: JobId): string {
  return kind === "run" ? logPath(home, id) : join(home.logs, `merge-${id}.jsonl`);
}

/** The log's length in bytes. It grows whenever there is more to read. */
export function logSize(path: string): number {
  return unlessMissing(() => Deno.statSync(path).size) ?? 0;
}

function readAt(file: Deno.FsFile, offset: number, length: number): Uint8Array {
  const bytes = new Uint8Array(length);
  file.seekSync(offset, Deno.SeekMode.Start);
  return bytes.subarray(0, file.readSync(bytes) ?? 0);
}

function parse(line: Uint8Array, decoder: TextDecoder): LogEvent | null {
  try {
    return JSON.parse(decoder.decode(line));
  } catch {
    return null; // Torn by a power cut, or entered in the middle by a made-up cursor.
  }
}

/** Up to `limit` events from `offset` on, in at most about `bytes`. A line still being written is left for later. */
export function readLog(path: string, offset: number, { limit = Infinity, bytes = 16 * CHUNK } = {}): LogSlice {
  const slice: LogSlice = { events: [], ends: [] };
  using file = unlessMissing(() => Deno.openSync(path));
  const decoder = new TextDecoder();
  const stop = offset + bytes;
  const wanted = (): boolean => slice.events.length < limit && offset < stop;
  const size = file?.statSync().size ?? 0;
  while (file && wanted() && offset < size) {
    const chunk = readAt(file, offset, Math.min(CHUNK, size - offset));
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0 && wanted(); end = chunk.indexOf(NEWLINE, start)) {
      const event = parse(chunk.subarray(start, end), decoder);
      offset += end + 1 - start;
      start = end + 1;
      if (!event) continue;
      slice.events.push(event);
      slice.ends.push(offset);
    }
    if (start === 0) break;
  }
  return slice;
}

/** The offset at which the last `count` whole lines begin. With 0, the end of the last whole line. */
export function tailOffset(path: string, count: number): number {
  using file = unlessMissing(() => Deno.openSync(path));
  const step = CHUNK / 16;
  for (let end = file?.statSync().size ?? 0; file && end > 0; end -= step) {
    const start = Math.max(0, end - step);
    const chunk = readAt(file, start, end - start);
    for (let at = chunk.length - 1; at >= 0; at--) if (chunk[at] === NEWLINE && count-- === 0) return start + at + 1;
  }
  return 0;
}

export function tailLog(path: string, count: number): LogEvent[] {
  return readLog(path, tailOffset(path, count), { limit: count }).events;
}
