import type { Api } from "../../operations/catalog.ts";
import type { Answer } from "../call.ts";
import { facts, paragraphs, table } from "../layout.ts";
import { paint } from "../output.ts";

/** How operations' answers read in a terminal. All text from an answer goes through `paint`, `table` or `facts`. */
export type Views = { [Name in keyof Api]?: (answer: Answer<Name>) => string };

export const MASKED = "Known secrets are shown as [secret].";

/** JSON for a program, or indented for a person. Characters that a terminal would obey are escaped. */
export function json(value: unknown, indent = Deno.stdout.isTerminal() ? 2 : 0): string {
  return paint(JSON.stringify(value, null, indent));
}

function brief(value: unknown): string {
  if (Array.isArray(value)) return value.map(brief).join(", ");
  return typeof value === "object" && value !== null ? JSON.stringify(value) : String(value ?? "");
}

/** Any answer: its lists of records as tables, and the rest as named values. */
export function generalView(answer: object): string {
  const isTable = (value: unknown): value is Record<string, unknown>[] =>
    Array.isArray(value) && typeof value[0] === "object";
  const entries = Object.entries(answer).filter(([name]) => name !== "masked");
  const values = entries.filter(([, value]) => !isTable(value)).map((
    [name, value],
  ) => [name.replaceAll("_", " "), brief(value)]);
  const tables = entries.map(([, value]) => value).filter(isTable).map((rows) => {
    const names = [...new Set(rows.flatMap((row) => Object.keys(row)))];
    return table(names.map((name) => name.toUpperCase()), rows.map((row) => names.map((name) => brief(row[name]))));
  });
  return paragraphs(...tables, facts(Object.fromEntries(values))) || "Nothing to show.";
}

/** What to do next, or what else there is. */
export function hint(text: string): string {
  return paint(text, "dim");
}

export function warnings(notices: string[]): string {
  return notices.map((notice) => paint(notice, "yellow")).join("\n");
}

/** A moment in this machine's time zone, to the minute. */
export function localTime(iso: string): string {
  const date = new Date(iso);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}
