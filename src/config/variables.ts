import { FridayError } from "../model/errors.ts";
import { isObject, type JsonObject } from "../model/json.ts";
import type { Environment } from "../system/environment.ts";
import { type JsonPath } from "./jsonc.ts";
import type { Layer } from "./layer.ts";

/** `${NAME}`, `${env:NAME}` and `${NAME:-default}`; `$${` stands for a plain `${`. */
const REFERENCE = /\$\$\{|\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^{}]*))?\}/g;

/** The config is sound, but this process lacks a variable that it names. An editor may have it and a shell not. */
export class UnsetVariable extends FridayError {}

export interface Expansion {
  path: JsonPath;
  value: string;
}

/** Fills in the variables that `layer` names. Throws if one is not set. */
export function expandVariables(layer: Layer, env: Environment): { value: JsonObject; expansions: Expansion[] } {
  const expansions: Expansion[] = [];
  const unset: string[] = [];
  const expand = (item: unknown, path: JsonPath): unknown => {
    if (Array.isArray(item)) return item.map((inner, index) => expand(inner, [...path, index]));
    if (isObject(item)) {
      return Object.fromEntries(Object.entries(item).map(([key, inner]) => [key, expand(inner, [...path, key])]));
    }
    if (typeof item !== "string") return item;
    return item.replace(REFERENCE, (reference, name?: string, fallback?: string) => {
      if (name === undefined) return "${";
      const value = Object.hasOwn(env, name) ? env[name] : undefined;
      if (value) expansions.push({ path, value });
      else if (value === undefined && fallback === undefined) {
        unset.push(
          `${layer.locate(path)}: ${path.join(".")} uses the variable ${name}, which is not set. Set it where ` +
            `friday-dev starts, give a default as \${${name}:-default}, or write $${reference} to keep the text.`,
        );
      }
      return value || (fallback ?? "");
    });
  };
  const value = expand(layer.value, []) as JsonObject;
  if (unset.length > 0) throw new UnsetVariable("invalid", unset.slice(0, 10).join("\n"));
  return { value, expansions };
}

/** The names of the variables that `value` would read. */
export function variableNames(value: JsonObject): string[] {
  return [...new Set([...JSON.stringify(value).matchAll(REFERENCE)].flatMap(([, name]) => name ?? []))];
}
