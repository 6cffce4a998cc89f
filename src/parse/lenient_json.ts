import { printParseErrorCode, stripComments, visit } from "jsonc-parser";
import { parseKeepingDigits } from "../model/exact_json.ts";
import type { JsonObject } from "../model/json.ts";

/** An object, and its text as strict JSON, which keeps every number as it was written. */
export interface ParsedObject {
  value: JsonObject;
  json: string;
}

export interface Fault {
  offset: number;
  fault: string;
}

/** A string, up to the end of its line at most. A loop over its escapes would overflow the stack on millions. */
export const STRING = String.raw`"[^\n]*?(?:"(?<=[^\\](?:\\\\)*")|(?=\n)|$)`;

/** A string, which stays, or a comma before a closing bracket. */
const TRAILING_COMMA = new RegExp(String.raw`(${STRING})|,(?=\s*[\]}])`, "g");

/** A string or a comment, which stays, or a `#` comment or a space that the library does not know. */
const ODD_SPACE = new RegExp(
  String.raw`(${STRING}|//[^\r\n]*|/\*[^]*?(?:\*/|$))|#(?=\s)[^\r\n]*|[^\S \t\r\n]|\u200b`,
  "g",
);

/** Where and why `source` is broken, if it is. */
function firstFault(source: string): Fault | null {
  let found: Fault = { offset: 0, fault: "it cannot be read" };
  const onError = (code: number, offset: number): never => {
    const fault = /['\u2018-\u201e]/.test(source.charAt(offset))
      ? 'JSON needs straight double quotes (")'
      : printParseErrorCode(code).replace(/\B[A-Z]/g, " $&").toLowerCase();
    // The library would read on to the end.
    throw found = { offset: Math.min(offset, source.trimEnd().length), fault };
  };
  try {
    visit(source, { onError }, { allowTrailingComma: true });
    return null;
  } catch {
    return found;
  }
}

/** Reads `source`, which opens with a brace. Comments, trailing commas and any kind of space are allowed. */
export function readObject(source: string): ParsedObject | Fault {
  try {
    return { value: parseKeepingDigits(source) as JsonObject, json: source };
  } catch {
    const spaced = source.replace(ODD_SPACE, (odd, kept?: string) => kept ?? " ".repeat(odd.length));
    const fault = firstFault(spaced);
    if (fault) return fault;
    const json = stripComments(spaced, " ").replace(TRAILING_COMMA, "$1");
    return { value: parseKeepingDigits(json) as JsonObject, json };
  }
}

/** The first key that one object in `json` has twice and that `counts`. `JSON.parse` would keep only its last value. */
export function repeatedKey(json: string, counts: (key: string) => boolean): string | undefined {
  const open: Set<string>[] = [];
  let repeated: string | undefined;
  visit(json, {
    onObjectBegin: () => void open.push(new Set()),
    onObjectEnd: () => void open.pop(),
    onObjectProperty(key) {
      if (open.at(-1)?.has(key) && counts(key)) repeated ??= key;
      open.at(-1)?.add(key);
    },
  });
  return repeated;
}
