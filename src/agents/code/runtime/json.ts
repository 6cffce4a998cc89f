import type * as z from "zod";
import { exactNumber } from "../../../model/exact_json.ts";
import type { JsonSchema, Schema } from "../../../sdk/context.ts";

export function isZod(schema: Schema): schema is z.ZodType {
  return typeof schema.toJSONSchema === "function";
}

export function toJsonSchema(schema: Schema, io: "input" | "output"): JsonSchema {
  return isZod(schema) ? { ...schema.toJSONSchema({ io, unrepresentable: "any" }) } : schema;
}

/** For `JSON.stringify`: writes a `bigint` as a number, with all its digits. */
export function writeBigInt(_key: string, item: unknown): unknown {
  return typeof item === "bigint" ? exactNumber(String(item)) : item;
}

/** Like `JSON.stringify`, which would silently turn a `Map` or a `Set` into `{}`, and a promise too. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, (key, item: unknown) => {
    if (item instanceof Promise) throw new TypeError(`"${key}" is a promise; await it`);
    return item instanceof Map ? Object.fromEntries(item) : item instanceof Set ? [...item] : writeBigInt(key, item);
  }) ?? "null";
}
