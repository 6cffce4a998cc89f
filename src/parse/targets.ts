import type * as z from "zod";
import { isJsonObject, isLongInteger } from "../model/exact_json.ts";
import type { JsonObject } from "../model/json.ts";
import { isRespelling, Keys } from "./keys.ts";

/** Wording a problem is slow, and few are reported, so it is put off. */
export type Fit<T> = { value: T } | { problem(): string };

/** What a search looks for. */
export interface Target<T> {
  /** What errors call it. */
  name: string;
  /** An object that names one of these is meant for this target. With none, every object is. */
  keys: string[];
  /** Keys that make an object meant for it only where no object has one of `keys`. */
  otherKeys?: string[];
  /** `typed` says that a person wrote the object, and not a program that sends all that it knows. */
  fit(object: JsonObject, typed: boolean): Fit<T>;
}

type Schema = z.core.$ZodType;
type Definition = z.core.$ZodTypes["_zod"]["def"];

const LISTED_ISSUES = 10;

/** What `schema` may be, seen through transforms, defaults and unions. */
function formsOf(schema: Schema): Definition[] {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === "union") return def.options.flatMap(formsOf);
  if (def.type === "intersection") return [def.left, def.right].flatMap(formsOf);
  if (def.type === "pipe") return [def.in, def.out].flatMap(formsOf);
  if (def.type === "lazy") return formsOf(def.getter());
  return "innerType" in def ? formsOf(def.innerType) : [def];
}

function keysOf(forms: Definition[]): string[] {
  return [...new Set(forms.flatMap((form) => form.type === "object" ? Object.keys(form.shape) : []))];
}

/** The keys of `value` and of the objects in it. Those in a list are about its items. */
function keysWithin(value: unknown): string[] {
  return isJsonObject(value) ? Object.entries(value).flatMap(([key, item]) => [key, ...keysWithin(item)]) : [];
}

/** What a schema says about one place in the input, worked out when an input first has that place. */
class Outline {
  readonly keys: Keys;
  readonly #forms: Definition[];
  readonly #inner = new Map<string | number, Outline>();

  constructor(schemas: Schema[]) {
    const forms = schemas.flatMap(formsOf);
    // What `z.preprocess` does to keys cannot be known.
    this.#forms = forms[0]?.type === "transform" ? [] : forms;
    this.keys = new Keys(keysOf(this.#forms));
  }

  /** The outline of a field or an item. All entries of a record share one, as do the items of a list. */
  #at(key: string | number): Outline {
    const own = typeof key === "string"
      ? this.keys.meant(key) === key
      : this.#forms.some((form) => form.type === "tuple" && key < form.items.length);
    const slot = own ? key : -1;
    if (!this.#inner.has(slot)) {
      const schemas = this.#forms.flatMap((form) => {
        if (form.type === "object") return Object.hasOwn(form.shape, slot) ? form.shape[slot] ?? [] : [];
        if (form.type === "tuple") return form.items[Number(slot)] ?? form.rest ?? [];
        return form.type === "array" ? form.element : form.type === "record" ? form.valueType : [];
      });
      this.#inner.set(slot, new Outline(schemas));
    }
    return this.#inner.get(slot) ?? this;
  }

  /** Words for each thing in `value` that was meant for a field, and that the schema would drop in silence. */
  *slips(value: unknown, typed: boolean, path = ""): Generator<string> {
    if (this.#forms.length === 0 || typeof value !== "object" || value === null) return;
    if (Array.isArray(value)) {
      for (const [index, item] of value.entries()) yield* this.#at(index).slips(item, typed, `${path}${index}.`);
    }
    if (!isJsonObject(value)) return;
    const unset = this.keys.names.filter((name) => !Object.hasOwn(value, name));
    for (const [key, item] of Object.entries(value)) {
      const meant = this.keys.meant(key);
      if (meant === key || this.keys.names.length === 0) yield* this.#at(key).slips(item, typed, `${path}${key}.`);
      // A payload has `commits` and `labels`, whether or not the schema has a `commit` or a `label`.
      else if (!typed && (key === `${meant}s` || `${key}s` === meant)) continue;
      else if (meant !== undefined && unset.includes(meant)) {
        yield `The key "${path}${key}" is unknown. Did you mean "${meant}"?`;
      } else if (meant !== undefined && typed && isRespelling(key, meant) && !isSame(item, value[meant])) {
        yield `The keys "${path}${key}" and "${meant}" disagree. Keep only "${meant}".`;
      } else if (typed) {
        const buried = keysWithin(item).map((inner) => this.keys.meant(inner)).find((name) =>
          unset.includes(name ?? "")
        );
        if (buried) yield `The key "${path}${key}" is unknown, so its "${buried}" would be lost. Move that out of it.`;
      }
    }
  }
}

/** Whether two values are the same plain data, whatever the order of their keys. */
export function isSame(a: unknown, b: unknown): boolean {
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return a === b;
  const kind = Object.getPrototypeOf(a);
  if (kind !== Object.getPrototypeOf(b) || (kind !== Object.prototype && kind !== Array.prototype)) return false;
  const entries = Object.entries(a);
  return entries.length === Object.keys(b).length &&
    entries.every(([key, item]) => Object.hasOwn(b, key) && isSame(item, (b as JsonObject)[key]));
}

function valueAt(object: unknown, path: PropertyKey[]): unknown {
  return path.reduce((value, key) => (value as Record<PropertyKey, unknown> | null)?.[key], object);
}

/** zod says only "Invalid input" of a union. This gives the issues of the nearest option, or else every type. */
function expand(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (issue.code !== "invalid_union" || issue.errors.length === 0 || issue.message !== "Invalid input") return [issue];
  const options = issue.errors.map((issues) => issues.flatMap(expand));
  const [nearest] = options.filter((issues) => issues.every(({ path }) => path.length > 0))
    .sort((a, b) => a.length - b.length);
  if (nearest) return nearest.map((inner) => ({ ...inner, path: [...issue.path, ...inner.path] }));
  const types = options.flat().filter(({ path }) => path.length === 0)
    .map(({ message }) => message.replace(/^[^:]*: (expected )?|, received \w+$/g, ""));
  return [{ ...issue, message: `Invalid input: expected ${[...new Set(types)].join(" or ")}` }];
}

function describeIssue(issue: z.core.$ZodIssue, object: JsonObject): string {
  const value = valueAt(object, issue.path);
  const words = issue.code === "invalid_type" && /^(number|bigint)$/.test(issue.expected) && isLongInteger(value)
    ? `${value} is too long for a JavaScript number. Take it with z.string() or z.coerce.bigint()`
    : issue.message;
  return issue.path.length > 0 ? `${issue.path.join(".")}: ${words}` : words;
}

function explain(found: z.core.$ZodIssue[], object: JsonObject): string {
  const issues = found.flatMap(expand);
  const missing = issues.filter(({ path }) => valueAt(object, path) === undefined);
  const wrong = issues.filter(({ path }) => valueAt(object, path) !== undefined);
  const names = new Set(missing.map(({ path }) => `'${path.join(".")}'`));
  return [
    ...(names.size > 0 ? [`missing {${[...names].join(", ")}}`] : []),
    ...wrong.slice(0, LISTED_ISSUES).map((issue) => describeIssue(issue, object)),
    ...(wrong.length > LISTED_ISSUES ? [`and ${wrong.length - LISTED_ISSUES} more`] : []),
  ].join("; ");
}

/** Any object, as it is. */
export const ANY_OBJECT: Target<JsonObject> = { name: "an object", keys: [], fit: (value) => ({ value }) };

/** An object that fits `schema`, which errors call `name`. */
export function schemaTarget<T>(schema: z.ZodType<T>, name: string): Target<T> {
  if (typeof schema?.safeParse !== "function") {
    throw new TypeError("A schema must be made with zod. Wrap its fields: z.object({ name: z.string() }).");
  }
  const outline = new Outline([schema]);
  return {
    name,
    keys: keysOf(formsOf(schema)),
    fit(object, typed) {
      const result = schema.safeParse(object);
      const [slip] = outline.slips(object, typed);
      if (result.success && slip === undefined) return { value: result.data };
      const faults = (): unknown[] => [result.error && explain(result.error.issues, object), slip];
      return { problem: () => `JSON parsed but doesn't match ${name}: ${faults().filter(Boolean).join(". ")}` };
    },
  };
}

/** An object whose `operation` names one of `targets`, and fits that one. */
export function operationTarget<T>(targets: Map<string, Target<T>>): Target<T & { operation: string }> {
  const known = `Known operations: ${[...targets.keys()].join(", ")}`;
  return {
    name: "an operation",
    keys: ["operation"],
    otherKeys: [...new Set([...targets.values()].flatMap(({ keys }) => keys))],
    fit(object, typed) {
      const { operation, ...fields } = object;
      if (operation === undefined) return { problem: () => `JSON parsed but is missing {'operation'}. ${known}` };
      const target = typeof operation === "string" ? targets.get(operation) : undefined;
      if (!target) return { problem: () => `Unknown operation ${JSON.stringify(operation)}. ${known}` };
      const fit = target.fit(target.keys.includes("operation") ? object : fields, typed);
      return "value" in fit ? { value: { ...fit.value, operation: String(operation) } } : fit;
    },
  };
}
