import { JSONParser, TokenizerError, TokenParserError } from "@streamparser/json";
import { messageOf } from "../../model/errors.ts";
import type { Masker } from "../../system/secrets.ts";
import { ARCHIVE_VERSION, LogRecord, readRecordAs, refuseImport, type Section, SECTIONS } from "./records.ts";
import type { Staging } from "./staging.ts";

const NAMES = Object.keys(SECTIONS);
const PATHS = ["$.format", "$.version", "$.runs.*.log.*", "$.merges.*.log.*", ...NAMES.map((name) => `$.${name}.*`)];

/** Checks the export called `name` and stages its records, holding only one at a time. */
export async function readArchive(
  text: AsyncIterable<string> | Iterable<string>,
  { name, staging, masker }: { name: string; staging: Staging; masker: Masker },
): Promise<void> {
  const head = new Map<unknown, unknown>();
  const parser = new JSONParser({ paths: PATHS, keepStack: false, stringBufferSize: 64 * 1024 });
  parser.onValue = ({ value, key, parent, stack }) => {
    const section = stack[1]?.key as Section | undefined;
    const where = `${name}, ${[...stack.slice(1).map(({ key }) => key), key].join(".")}`;
    if (section === undefined) {
      head.set(key, value);
      if (key === "version" && Number(value) > ARCHIVE_VERSION) {
        throw refuseImport(`${name} is from a newer friday-dev; upgrade to read it`);
      }
    } else if (stack.length === 2) staging.add(section, masker.value(readRecordAs(SECTIONS[section], value, where)));
    else {
      const { seq, time, ...event } = masker.value(readRecordAs(LogRecord, value, where));
      staging.addEvent(section, { seq, time, ...event });
      // The parser would keep the events until their run is complete.
      if (Array.isArray(parent)) parent.length = 0;
    }
  };
  try {
    for await (const piece of text) parser.write(piece);
    if (!parser.isEnded) parser.end();
  } catch (cause) {
    if (!(cause instanceof TokenizerError || cause instanceof TokenParserError)) throw cause;
    throw refuseImport(`${name} is not valid JSON, or is cut short (${messageOf(cause)})`);
  }
  if (head.get("format") !== "friday-dev" || !Number.isInteger(head.get("version"))) {
    throw refuseImport(`${name} does not name the format friday-dev and a version`);
  }
}
