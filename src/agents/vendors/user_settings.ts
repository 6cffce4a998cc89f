import { parseEnv } from "node:util";
import { parse, type ParseError } from "jsonc-parser";
import * as z from "zod";
import { FridayError } from "../../model/errors.ts";
import { decodeText } from "../../system/decode.ts";
import type { Environment } from "../../system/environment.ts";
import { unlessMissing } from "../../system/files.ts";

export type Fields = Record<string, unknown>;

const FieldsSchema = z.record(z.string(), z.unknown()).catch({});

/** `value` if it is an object, else an empty one. */
export function fieldsOf(value: unknown): Fields {
  return FieldsSchema.parse(value);
}

/** The entries of `fields` whose name matches. */
export function pick<T>(fields: Readonly<Record<string, T>>, names: RegExp): Record<string, T> {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => names.test(name)));
}

/** The base URLs anywhere in `settings`. */
export function endpointsIn(settings: unknown): string[] {
  return [...JSON.stringify(settings).matchAll(/base_?url":"([^"]+)"/gi)].map(([, url = ""]) => url);
}

/** The hosts of Vertex AI in `region`, and of its login. */
export function vertexHosts(region: string | undefined): string[] {
  const regional = region && region !== "global" ? [`${region}-aiplatform.googleapis.com`] : [];
  return [...regional, "aiplatform.googleapis.com", "oauth2.googleapis.com"];
}

/** The text of one of the user's files. Empty if there is none. */
export function readText(path: string): string {
  return unlessMissing(() => Deno.statSync(path).isFile ? decodeText(Deno.readFileSync(path)) : "") ?? "";
}

/** A JSON settings file, comments allowed. A broken one is refused: it may name the endpoint that a key is for. */
export function readSettings(path: string): Fields {
  const errors: ParseError[] = [];
  const text = readText(path);
  const settings: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0] === undefined) return fieldsOf(settings);
  const line = text.slice(0, errors[0].offset).split("\n").length;
  throw new FridayError("invalid", `Cannot read ${path}: line ${line} is not valid JSON. Correct the file.`);
}

export function readDotenv(path: string): Environment {
  return parseEnv(readText(path)) as Environment;
}

/** The `env` section of a settings file. */
export function variablesIn(settings: Fields): Environment {
  return Object.fromEntries(Object.entries(fieldsOf(settings.env)).map(([name, value]) => [name, String(value)]));
}
