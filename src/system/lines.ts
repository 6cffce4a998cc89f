import { LIMITS } from "../model/limits.ts";
import { consumed } from "./garbage.ts";

/** Takes one line, without its ending. Of a line past the limit it gets the start, the bytes `dropped`, and the `end`. */
export type LineHandler = (line: string, dropped: number, end?: string) => void;

const NEWLINE = 10;
/** How much is kept of a line that is too long to be of use. */
const HEAD_BYTES = 64 * 1024;
const END_BYTES = 200;

/** Feeds each line of `stream` to `onLine`, in bounded memory. Invalid UTF-8 becomes U+FFFD. */
export async function readLines(
  stream: ReadableStream<Uint8Array>,
  onLine: LineHandler,
  { limit = LIMITS.lineBytes, onData, signal }: { limit?: number; onData?: () => void; signal?: AbortSignal } = {},
): Promise<void> {
  const decoder = new TextDecoder();
  // One buffer, read into again and again: fresh chunks would pile up faster than they are collected.
  let buffer = new Uint8Array(64 * 1024);
  const store = new ArrayBuffer(0, { maxByteLength: limit });
  const pending = new Uint8Array(store);
  let dropped = 0;
  let end: number[] = [];

  const hold = (bytes: Uint8Array): void => {
    const length = pending.length;
    if (dropped === 0 && length + bytes.length <= limit) {
      store.resize(length + bytes.length);
      pending.set(bytes, length);
    } else {
      end = [...dropped === 0 ? pending.slice(-END_BYTES) : end, ...bytes.subarray(-END_BYTES)].slice(-END_BYTES);
      store.resize(Math.min(length, HEAD_BYTES));
      dropped += length - pending.length + bytes.length;
    }
  };
  const emit = (line: string): void => onLine(line.endsWith("\r") ? line.slice(0, -1) : line, 0);
  const release = (): void => {
    const [line, cut] = [decoder.decode(pending), dropped];
    store.resize(0);
    dropped = 0;
    if (cut > 0) onLine(line, cut, decoder.decode(new Uint8Array(end)));
    else emit(line);
  };

  const reader = stream.getReader({ mode: "byob" });
  signal?.addEventListener("abort", () => void reader.cancel(), { once: true });
  for (let { value } = await reader.read(buffer); value?.length; { value } = await reader.read(buffer)) {
    onData?.();
    const [first, last] = [value.indexOf(NEWLINE), value.lastIndexOf(NEWLINE)];
    if (first >= 0) {
      hold(value.subarray(0, first));
      release();
      if (last > first) {
        for (const line of decoder.decode(value.subarray(first + 1, last)).split("\n")) emit(line);
      }
    }
    hold(value.subarray(last + 1));
    consumed(value.length);
    buffer = new Uint8Array(value.buffer);
  }
  if (pending.length > 0 || dropped > 0) release();
}
