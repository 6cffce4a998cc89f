import { type ParseError, parseTree, printParseErrorCode, stripComments } from "jsonc-parser";

export type JsonObject = Record<string, unknown>;

/** An object, and its text as strict JSON, which keeps numbers that JavaScript would round. */
export interface ParsedObject {
  value: JsonObject;
  json: string;
}

/** A string, which stays, or a comma before a closing bracket. */
const TRAILING_COMMA = /("[^"\\]*(?:\\.[^"\\]*)*")|,(?=\s*[\]}])/g;

function syntaxErrors(source: string): ParseError[] {
  const errors: ParseError[] = [];
  parseTree(source, errors, { allowTrailingComma: true });
  return errors;
}

/** Reads `source`, which opens with a brace. Comments and trailing commas are allowed. Null if it is broken. */
export function readObject(source: string): ParsedObject | null {
  try {
    return { value: JSON.parse(source), json: source };
  } catch {
    if (syntaxErrors(source).length > 0) return null;
    const json = stripComments(source, " ").replace(TRAILING_COMMA, "$1");
    return { value: JSON.parse(json), json };
  }
}

/** Where and why `source` is broken. */
export function firstFault(source: string): { offset: number; fault: string } {
  const [first] = syntaxErrors(source);
  if (!first) return { offset: 0, fault: "it cannot be read" };
  const fault = /['\u2018-\u201e]/.test(source.charAt(first.offset))
    ? 'JSON needs straight double quotes (")'
    : printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&").toLowerCase();
  return { offset: Math.min(first.offset, source.trimEnd().length), fault };
}
