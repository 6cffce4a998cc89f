import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  parse,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { FridayError } from "../model/errors.ts";
import { type JsonObject } from "../model/json.ts";

export type JsonPath = (string | number)[];

/** A settings file, parsed. */
export interface Document {
  value: JsonObject;
  /** `file:line` of the value at `path`, or of the nearest one around it. */
  locate(path: JsonPath): string;
}

const LENIENT = { allowTrailingComma: true, allowEmptyContent: true };

function place(file: string, text: string, offset = 0): string {
  return `${file}:${text.slice(0, offset).split(/\r\n?|\n/).length}`;
}

function refusal(where: string, cause: string): FridayError {
  return new FridayError("invalid", `Cannot read ${where}: ${cause}. Correct the file and try again.`);
}

/** Parses JSON with comments and trailing commas. Undefined if the text holds no value. */
export function parseJsonc(file: string, text: string): unknown {
  // The library would read on after an error, and list every later one.
  const errors = Object.assign([], {
    push({ error, offset }: ParseError): never {
      const cause = printParseErrorCode(error).replace(/\B[A-Z]/g, " $&").toLowerCase();
      throw refusal(place(file, text, offset), `it is not valid JSON (${cause})`);
    },
  });
  try {
    return parse(text, errors, LENIENT);
  } catch (error) {
    throw error instanceof RangeError ? refusal(file, "it is nested too deeply") : error;
  }
}

/** Parses a settings file. One with no value in it is an empty object. */
export function parseDocument(file: string, text: string): Document {
  parseJsonc(file, text);
  const tree = parseTree(text, [], LENIENT);
  const at = (offset?: number): string => place(file, text, offset);
  if (tree && tree.type !== "object") throw refusal(at(tree.offset), "it must hold one JSON object");
  const repeated = tree && repeatedKey(tree);
  if (repeated) throw refusal(at(repeated.offset), `the key ${JSON.stringify(repeated.value)} is given twice`);

  const locate = (path: JsonPath): string => {
    const node = tree && findNodeAtLocation(tree, [...path]);
    return node || path.length === 0
      ? at((node?.parent?.type === "property" ? node.parent : node)?.offset)
      : locate(path.slice(0, -1));
  };
  return { value: tree ? getNodeValue(tree) : {}, locate };
}

/** A parser would drop the first of two equal keys without a word. */
function repeatedKey(node: Node): Node | undefined {
  const seen = new Set<unknown>();
  for (const child of node.children ?? []) {
    const key = child.type === "property" ? child.children?.[0] : undefined;
    if (key && seen.has(key.value)) return key;
    seen.add(key?.value);
    const inner = repeatedKey(child);
    if (inner) return inner;
  }
}
