/** JSON whose numbers a double cannot hold, such as the id 1234567890123456789. */
import { isObject, type JsonObject } from "./json.ts";

/** Not yet in TypeScript's library. */
const RAW = JSON as unknown as { rawJSON(text: string): object; isRawJSON?(value: unknown): boolean };

const MANY_DIGITS = /\d{16}/;
/** Also `1.0` and `1e3`, which are floats to Python. */
const RESPELT = /\d{16}|\.\d*0(?!\d)|\d[eE][-+\d]/;

function parseNumbers(text: string, read: (source: string, value: number) => unknown): unknown {
  return JSON.parse(text, (_, value: unknown, context?: { source: string }) => {
    return typeof value === "number" && context ? read(context.source, value) : value;
  });
}

/** Whether `text` is the digits of a whole number that JavaScript would round. */
export function isLongInteger(text: unknown): boolean {
  return typeof text === "string" && /^-?\d{16,}$/.test(text) && !Number.isSafeInteger(Number(text));
}

/** Like `JSON.parse`, but a long integer becomes what `keep` makes of its digits: by default, a string. */
export function parseKeepingDigits(text: string, keep: (digits: string) => unknown = String): unknown {
  if (!MANY_DIGITS.test(text)) return JSON.parse(text);
  return parseNumbers(text, (source, value) => isLongInteger(source) ? keep(source) : value);
}

/** A value that `JSON.stringify` writes as the number `source`, digit for digit. */
export function exactNumber(source: string): object {
  return RAW.rawJSON(source);
}

/** Whether `JSON.stringify` would write a number of `text` in another way. It may err towards yes. */
export function mayChangeNumbers(text: string): boolean {
  return RESPELT.test(text);
}

/** Parses JSON that is only passed on: `JSON.stringify` writes each of its numbers as it came. */
export function parseExactly(text: string): unknown {
  if (!mayChangeNumbers(text)) return JSON.parse(text);
  return parseNumbers(text, (source, value) => source === String(value) ? value : exactNumber(source));
}

/** Like `isObject`, but false for an exact number. */
export function isJsonObject(value: unknown): value is JsonObject {
  return isObject(value) && !RAW.isRawJSON?.(value);
}
