import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { FridayError } from "../model/errors.ts";

export type JsonObject = Record<string, unknown>;
export type JsonPath = (string | number)[];

/** A settings file, parsed. */
export interface Document {
  value: JsonObject;
  /** `file:line` of the value at `path`, or of the nearest one around it. */
  locate(path: JsonPath): string;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Parses JSON with comments and trailing commas. A file with no value in it is an empty object. */
export function parseDocument(file: string, text: string): Document {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const at = (offset = 0): string => `${file}:${text.slice(0, offset).split(/\r\n?|\n/).length}`;
  const refuse = (offset: number, cause: string): FridayError =>
    new FridayError("invalid", `Cannot read ${at(offset)}: ${cause}. Correct the file and try again.`);

  if (errors[0]) {
    const cause = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, " $&").toLowerCase();
    throw refuse(errors[0].offset, `it is not valid JSON (${cause})`);
  }
  if (tree && tree.type !== "object") throw refuse(tree.offset, "it must hold one JSON object");
  const repeated = tree && repeatedKey(tree);
  if (repeated) throw refuse(repeated.offset, `the key ${JSON.stringify(repeated.value)} is given twice`);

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
