import type { EventType, LogEvent } from "../../model/event.ts";
import { clip } from "../../model/text.ts";
import { paint, type Style } from "../output.ts";

const STYLES: Partial<Record<EventType, Style>> = { status: "cyan", error: "red", gap: "yellow", message: "bold" };

/** What a tool was given or gave back is detail: live progress shows only a part of it. */
const BRIEF_LENGTH = 400;

/** One event as lines of text. Later lines are indented, so that an agent's output cannot pass for an event. */
export function eventLines(event: LogEvent, { stream = Deno.stdout, prefix = "", brief = false }: {
  stream?: typeof Deno.stdout;
  prefix?: string;
  brief?: boolean;
} = {}): string {
  const time = new Date(event.time).toTimeString().slice(0, 8);
  const head = `${time} ${prefix}${event.type.padEnd(11)} `;
  const text = brief && event.type.startsWith("tool_") ? clip(event.text, BRIEF_LENGTH) : event.text;
  const body = paint(
    `${event.name ? `${event.name} ` : ""}${text}`.trimEnd(),
    event.is_error ? "red" : STYLES[event.type],
    stream,
  );
  return `${paint(head, "dim", stream)}${body.replaceAll("\n", `\n${" ".repeat(head.length)}`)}\n`;
}
