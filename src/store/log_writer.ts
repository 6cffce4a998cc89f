import { dirname } from "node:path";
import type { LogEvent, RunEvent } from "../model/event.ts";
import { LIMITS } from "../model/limits.ts";
import { makeFolder } from "../system/files.ts";
import { tailLog, tailOffset } from "./log_file.ts";

const FLUSH_MS = 25;
const FLUSH_LENGTH = 32 * 1024;
/** How many of the last events a full log keeps, at least. */
const KEPT = 100;

/** Appends events to a run's log, in order and in flat memory. One process writes a log at a time. */
export class LogWriter implements Disposable {
  readonly #file: Deno.FsFile;
  readonly #encoder = new TextEncoder();
  #size: number;
  #seq: number;
  #pending = "";
  #timer: ReturnType<typeof setTimeout> | undefined;
  #clock = { at: 0, time: "" };
  /** Once the log is full: its latest events, and how many came before them. */
  #held: RunEvent[] = [];
  #dropped = 0;

  constructor(path: string, readonly limit: number = LIMITS.logBytes) {
    makeFolder(dirname(path));
    this.#file = Deno.openSync(path, { create: true, append: true, mode: 0o600 });
    this.#size = tailOffset(path, 0);
    this.#file.truncateSync(this.#size);
    this.#seq = tailLog(path, 1)[0]?.seq ?? 0;
  }

  /** The number of the last event written. */
  get seq(): number {
    return this.#seq;
  }

  write(event: RunEvent): void {
    if (this.#size + this.#pending.length < this.limit) return this.#append(event);
    if (this.#held.length === 0) {
      this.#append({ type: "gap", text: "The log is full. Its last events are added when the run ends." });
    }
    this.#held.push(event);
    if (this.#held.length === 2 * KEPT) this.#dropped += this.#held.splice(0, KEPT).length;
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const bytes = this.#encoder.encode(this.#pending);
    this.#pending = "";
    try {
      for (let written = 0; written < bytes.length;) written += this.#file.writeSync(bytes.subarray(written));
      this.#size += bytes.length;
    } catch {
      // A full disk must not end the run. The log gets a gap once it can be written again.
      this.#file.truncateSync(this.#size);
      this.#pending = this.#line({ type: "gap", text: "Events are missing here: the log could not be written." });
    }
  }

  [Symbol.dispose](): void {
    if (this.#dropped > 0) this.#append({ type: "gap", text: `${this.#dropped} events were left out.` });
    for (const event of this.#held) this.#append(event);
    this.flush();
    using file = this.#file;
    file.syncDataSync();
  }

  #line(event: RunEvent): string {
    const at = Date.now();
    if (at !== this.#clock.at) this.#clock = { at, time: new Date(at).toISOString() };
    const entry: LogEvent = { seq: ++this.#seq, time: this.#clock.time, ...event };
    return `${JSON.stringify(entry)}\n`;
  }

  #append(event: RunEvent): void {
    this.#pending += this.#line(event);
    if (this.#pending.length >= FLUSH_LENGTH) this.flush();
    else this.#timer ??= setTimeout(() => this.flush(), FLUSH_MS);
  }
}
