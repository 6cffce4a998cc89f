// @ts-types="@modelcontextprotocol/sdk/types"
import { type LoggingLevel, LoggingLevelSchema } from "@modelcontextprotocol/sdk/types.js";
import { asToolCall } from "../operations/remedies.ts";
import type { App } from "../app.ts";
import { FridayError, messageOf } from "../model/errors.ts";
import { LIMITS } from "../model/limits.ts";
import { clip } from "../model/text.ts";

const SEVERITY: readonly LoggingLevel[] = LoggingLevelSchema.options;

/** One session's diagnostics. They go to stderr, and to a client that has asked for them with `logging/setLevel`. */
export class Journal {
  clientLevel: LoggingLevel | null = null;

  constructor(readonly app: App, readonly send: (level: LoggingLevel, text: string) => void) {}

  write(level: "debug" | "info", text: string): void {
    this.app.log[level](`mcp ${text}`);
    if (this.clientLevel === null || SEVERITY.indexOf(level) < SEVERITY.indexOf(this.clientLevel)) return;
    this.send(level, this.app.masker.text(text));
  }

  /** Records why a request failed, and gives the words for the client. */
  explain(error: unknown): string {
    const calls = error instanceof FridayError ? error.remedies.map(asToolCall) : [];
    const text = this.app.masker.text([clip(messageOf(error), LIMITS.event), ...calls].join("\n"));
    this.write("info", `refused: ${text}`);
    return text;
  }
}
