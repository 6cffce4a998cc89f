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

/** A string or a comment, which stays, or a space that JSON does not know. */
const ODD_SPACE = /("[^"\\\n]*(?:\\.[^"\\\n]*)*"?|\/\/[^\r\n]*|\/\*[^]*?(?:\*\/|$))|[^\S \t\r\n]|\u200b/g;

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
    return { value: JSON.parse(source), json: source };
  } catch {
    const spaced = source.replace(ODD_SPACE, (_, kept?: string) => kept ?? " ");
    const fault = firstFault(spaced);
    if (fault) return fault;
    const json = stripComments(spaced, " ").replace(TRAILING_COMMA, "$1");
    return { value: JSON.parse(json), json };
  }
}
