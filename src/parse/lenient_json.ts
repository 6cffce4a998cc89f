import { printParseErrorCode, stripComments, visit } from "jsonc-parser";

export type JsonObject = Record<string, unknown>;

/** An object, and its text as strict JSON, which keeps numbers that JavaScript would round. */
export interface ParsedObject {
  value: JsonObject;
  json: string;
}

export interface Fault {
  offset: number;
  fault: string;
}

/** A string, which stays, or a comma before a closing bracket. */
const TRAILING_COMMA = /("[^"\\]*(?:\\.[^"\\]*)*")|,(?=\s*[\]}])/g;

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

/** Reads `source`, which opens with a brace. Comments and trailing commas are allowed. */
export function readObject(source: string): ParsedObject | Fault {
  try {
    return { value: JSON.parse(source), json: source };
  } catch {
    const fault = firstFault(source);
    if (fault) return fault;
    const json = stripComments(source, " ").replace(TRAILING_COMMA, "$1");
    return { value: JSON.parse(json), json };
  }
}
