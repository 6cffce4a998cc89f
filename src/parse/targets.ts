import type * as z from "zod";
import type { JsonObject } from "./lenient_json.ts";
import type { Target } from "./search.ts";

const LISTED_ISSUES = 10;

/** The keys that `schema` knows, seen through transforms, defaults and unions. */
function keysOf(schema: z.core.$ZodType): string[] {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === "object") return Object.keys(def.shape);
  if (def.type === "union") return def.options.flatMap(keysOf);
  if (def.type === "intersection") return [def.left, def.right].flatMap(keysOf);
  if (def.type === "pipe") return [def.in, def.out].map(keysOf).find((keys) => keys.length > 0) ?? [];
  if (def.type === "lazy") return keysOf(def.getter());
  return "innerType" in def ? keysOf(def.innerType) : [];
}

function isAbsent(object: unknown, path: PropertyKey[]): boolean {
  return path.reduce((value, key) => (value as Record<PropertyKey, unknown> | null)?.[key], object) === undefined;
}

function explain(issues: z.core.$ZodIssue[], object: JsonObject): string {
  const missing = issues.filter(({ path }) => isAbsent(object, path));
  const wrong = issues.filter(({ path }) => !isAbsent(object, path));
  const names = new Set(missing.map(({ path }) => `'${path.join(".")}'`));
  return [
    ...(names.size > 0 ? [`missing {${[...names].join(", ")}}`] : []),
    ...wrong.slice(0, LISTED_ISSUES).map(({ path, message }) => (path.length ? `${path.join(".")}: ` : "") + message),
    ...(wrong.length > LISTED_ISSUES ? [`and ${wrong.length - LISTED_ISSUES} more`] : []),
  ].join("; ");
}

/** Any object, as it is. */
export const ANY_OBJECT: Target<JsonObject> = { keys: [], fit: (value) => ({ value }) };

/** An object that fits `schema`, which errors call `name`. */
export function schemaTarget<T>(schema: z.ZodType<T>, name: string): Target<T> {
  if (typeof schema?.safeParse !== "function") {
    throw new TypeError("A schema must be made with zod. Wrap its fields: z.object({ name: z.string() }).");
  }
  return {
    keys: keysOf(schema),
    fit(object) {
      const result = schema.safeParse(object);
      if (result.success) return { value: result.data };
      return { problem: () => `JSON parsed but doesn't match ${name}: ${explain(result.error.issues, object)}` };
    },
  };
}

/** An object whose `operation` names one of `targets`, and fits that one. */
export function operationTarget<T>(targets: Map<string, Target<T>>): Target<T & { operation: string }> {
  const known = `Known operations: ${[...targets.keys()].join(", ")}`;
  return {
    keys: ["operation"],
    fit(object) {
      const { operation, ...fields } = object;
      if (operation === undefined) return { problem: () => `JSON parsed but is missing {'operation'}. ${known}` };
      const target = typeof operation === "string" ? targets.get(operation) : undefined;
      if (!target) return { problem: () => `Unknown operation ${JSON.stringify(operation)}. ${known}` };
      const fit = target.fit(target.keys.includes("operation") ? object : fields);
      return "value" in fit ? { value: { ...fit.value, operation: String(operation) } } : fit;
    },
  };
}
