import * as z from "zod";
import { HARMLESS_KEYS, HOME_KEYS } from "../../src/config/project.ts";
import { ConfigSchema } from "../../src/config/schema.ts";
import { regenerate, type Schema, table, typeOf } from "./markdown.ts";

/** A row for each key at or under `path` that takes a value. */
function rows(path: string, schema: Schema, required = false): string[][] {
  const member = schema.items ??
    (typeof schema.additionalProperties === "object" ? schema.additionalProperties : undefined);
  const [inner, prefix] = member?.properties ? [member, `${path}${schema.items ? "[]" : ".NAME"}`] : [schema, path];
  const children = Object.entries(inner.properties ?? {}).flatMap(([key, child]) =>
    rows(`${prefix}.${key}`, child, inner.required?.includes(key))
  );
  const fallback = JSON.stringify(schema.default) ?? "";
  const usual = /^(\{.*|\[\]|)$/.test(fallback) ? required && !fallback ? "required" : "" : `\`${fallback}\``;
  const own = [`\`${path}\``, typeOf(schema), usual, schema.description ?? ""];
  return children.length > 0 && !schema.description ? children : [own, ...children];
}

function scope(key: string): string {
  if (HOME_KEYS.includes(key)) return "Home config only.";
  if (key === "maxAutonomy") return "A project can only lower it.";
  return HARMLESS_KEYS.includes(key) ? "Needs no trust." : "";
}

export function configurationPage(page: string): string {
  const { properties = {} } = z.toJSONSchema(ConfigSchema, { io: "input" }) as Schema;
  const headings = ["Key", "Type", "Default", "Meaning"];
  const keys = Object.entries(properties).map(([key, schema]) => ({ key, schema, own: rows(key, schema) }));
  const simple = keys.filter(({ schema }) => schema.type !== "object");
  return regenerate(page, [
    "## Keys",
    table(headings, simple.flatMap(({ key, own }) => own.map((row) => row.with(3, `${row[3]} ${scope(key)}`)))),
    ...keys.filter((entry) => !simple.includes(entry)).flatMap((
      { key, own },
    ) => [`### ${key}`, scope(key), table(headings, own)]),
  ]);
}
