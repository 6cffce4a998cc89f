/** How a remedy reads to a model and at a terminal. Only the remedy is rendered: the message is never rewritten. */
import type { Remedy } from "../model/remedy.ts";
import { shellWord } from "../sandbox/shell.ts";
import { findOperation } from "./catalog.ts";

/** The flag for an input field, without its dashes: `depends-on` for `depends_on`, `task` for `task_id`. */
export function flagOf(field: string): string {
  return field.replace(/_id$/, "").replaceAll("_", "-");
}

function word(value: unknown): string {
  return /^[\w.,/:@-]+$/.test(String(value)) ? String(value) : shellWord(String(value));
}

export function asCommand({ label, operation, arguments: given }: Remedy): string {
  const { words = operation, positionals = [] } = findOperation(operation)?.command ?? {};
  const flags = Object.entries(given).filter(([name]) => !positionals.includes(name)).map(([name, value]) => {
    if (name === "wait_seconds") return "--wait";
    return value === true ? `--${flagOf(name)}` : `--${flagOf(name)} ${word(value)}`;
  });
  return `${label}: ${
    ["friday-dev", words, ...positionals.flatMap((name) => given[name] ?? []).map(word), ...flags].join(" ")
  }`;
}

/** What no tool can do is shown as the command that the person would type. */
export function asToolCall(remedy: Remedy): string {
  if (findOperation(remedy.operation)?.audience !== "model") return asCommand(remedy);
  return `${remedy.label}: ${remedy.operation} ${JSON.stringify(remedy.arguments)}`;
}
