import { parse as parseToml, patch as patchToml } from "@decimalturn/toml-patch";
import { applyEdits, modify } from "jsonc-parser";
import { FridayError, messageOf } from "../../model/errors.ts";
import { type JsonObject } from "../../model/json.ts";
import { parseDocument } from "../jsonc.ts";

/** A syntax that can be edited in place, with its comments kept. */
interface Format {
  parse(file: string, text: string): JsonObject;
  /** `text` with `fields` set on the server `name` under `key`. */
  set(text: string, place: { key: string; name: string }, fields: JsonObject): string;
}

const JSONC: Format = {
  parse: (file, text) => parseDocument(file, text).value,
  set(text, { key, name }, fields) {
    const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
    const formattingOptions = { insertSpaces: !indent.includes("\t"), tabSize: indent.length };
    // Added at the front, a key cannot come between a value and the comment that follows it.
    const options = { formattingOptions, getInsertionIndex: () => 0 };
    return Object.entries(fields).reverse().reduce(
      (edited, [field, value]) => applyEdits(edited, modify(edited, [key, name, field], value, options)),
      text.trim() ? text : "{}\n",
    );
  },
};

const TOML: Format = {
  parse(file, text) {
    try {
      return parseToml(text);
    } catch (cause) {
      throw new FridayError("invalid", `Cannot read ${file}: ${messageOf(cause)}. Correct the file and try again.`, {
        cause,
      });
    }
  },
  set(text, { key, name }, fields) {
    const value = parseToml(text);
    value[key] ??= {};
    value[key][name] = { ...value[key][name], ...fields };
    return patchToml(text, value, { inlineTableStart: 2, trailingNewline: 1 });
  },
};

export function formatOf(file: string): Format {
  return file.endsWith(".toml") ? TOML : JSONC;
}
