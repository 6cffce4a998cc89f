import { parseArgs } from "node:util";
import { FridayError } from "../model/errors.ts";
import { didYouMean } from "../model/suggest.ts";

/** A command line that is wrong in itself. It ends the program with status 2. */
export class UsageError extends FridayError {
  constructor(message: string) {
    super("invalid", message);
  }
}

export type Flags = Record<string, { type: "string" | "boolean"; multiple?: boolean; short?: string }>;

type Value<Flag extends Flags[string]> = Flag["type"] extends infer Type
  ? Type extends "boolean" ? boolean : Flag extends { multiple: true } ? string[] : string
  : never;

export interface Arguments<Known extends Flags> {
  values: { [Name in keyof Known]?: Value<Known[Name]> };
  positionals: string[];
}

/** Splits `args` into `flags` and at most `maxPositionals` other words. Throws a `UsageError`. */
export function parseArguments<const Known extends Flags>(
  args: string[],
  flags: Known,
  maxPositionals = 0,
): Arguments<Known> {
  // Strict parsing would refuse a value that starts with a dash, such as a Markdown list.
  const { values, positionals, tokens } = parseArgs({ args, options: flags as Flags, strict: false, tokens: true });
  const names = Object.keys(flags).map((name) => `--${name}`);
  const seen = new Set<string>();
  for (const token of tokens) {
    if (token.kind !== "option") continue;
    const flag = Object.hasOwn(flags, token.name) ? flags[token.name] : undefined;
    if (!flag) {
      const remedy = didYouMean(token.rawName, names) ||
        ' See --help, or put "--" before text that starts with a dash.';
      throw new UsageError(`Unknown option ${token.rawName}.${remedy}`);
    }
    if (flag.type === "boolean" && token.value !== undefined) throw new UsageError(`${token.rawName} takes no value.`);
    if (flag.type === "string" && (token.value === undefined || (!token.inlineValue && names.includes(token.value)))) {
      throw new UsageError(`${token.rawName} needs a value.`);
    }
    if (flag.type === "string" && !flag.multiple && seen.has(token.name)) {
      throw new UsageError(`${token.rawName} is given twice. Give it once.`);
    }
    seen.add(token.name);
  }
  if (positionals.length > maxPositionals) {
    throw new UsageError(`Unexpected argument "${positionals[maxPositionals]}". Put quotes around text with spaces.`);
  }
  return { values, positionals } as Arguments<Known>;
}
