import type { CallToolResult } from "@modelcontextprotocol/sdk/types";
import { isJsonObject, parseExactly } from "../model/exact_json.ts";
import { ifPossible } from "../system/paths.ts";
import { resultText } from "./source.ts";

/** The object or the list that `text` is, if any. */
function parsed(text: string): object | undefined {
  return /^\s*[{[]/.test(text) ? ifPossible(() => parseExactly(text) as object) : undefined;
}

function isWrapper(value: unknown): value is { result: unknown } {
  return isJsonObject(value) && Object.keys(value).join() === "result";
}

/**
 * Structured content must be an object, so Python's MCP SDK sends any other return type as `{"result": …}`. It then
 * writes the value itself as the text, a part for each item of a list. This gives that value, if it is or holds JSON.
 */
function unwrapped(structured: unknown, texts: string[]): object | undefined {
  if (!isWrapper(structured)) return undefined;
  const { result } = structured;
  const [first = ""] = texts;
  if (typeof result === "string") return result === first ? parsed(result) : undefined;
  const shown = parsed(first);
  if (isJsonObject(result)) {
    return isJsonObject(shown) && Object.keys(shown).length === Object.keys(result).length && !isWrapper(shown)
      ? result
      : undefined;
  }
  if (!Array.isArray(result)) return undefined;
  const items: unknown[] = result.flat(Infinity).filter((item) => item !== null);
  const isItem = (text: string, index: number): boolean =>
    text === items[index] || (!isWrapper(parsed(text)) && ifPossible((): unknown => JSON.parse(text)) !== undefined);
  return Array.isArray(shown) || (texts.length === items.length && texts.every(isItem)) ? result : undefined;
}

/** What `ctx.tools.call` gives: the object or the list that the tool answered with, else `{text}`. */
export function resultValue(result: CallToolResult): object {
  const { content, structuredContent } = result;
  const texts = content.map((part) => part.type === "text" ? part.text : "");
  if (structuredContent) return unwrapped(structuredContent, texts) ?? structuredContent;
  const text = resultText(result);
  const whole = parsed(text);
  if (whole) return whole;
  // How Python's MCP SDK sends a list whose type is not declared.
  const items = texts.length > 1 ? texts.map(parsed) : [undefined];
  return items.includes(undefined) ? { text } : items;
}
