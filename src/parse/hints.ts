/** Format hints: objects that show the shape of the input, such as `{"repository": <name>}`. */
import { STRING } from "./lenient_json.ts";

const BLANK = String.raw`<[^<>\n]{1,80}>|\.\.\.|…|\{\{[\w. -]{1,80}\}\}|\$\{\w{1,80}\}`;
const TYPE = String.raw`(?:string|str|number|integer|int|float|boolean|bool)\b`;
/** A comment; a placeholder; or a string or a word, which is a key if a colon follows. */
const TOKEN = new RegExp(
  String
    .raw`\/\/[^\n]*|(${BLANK}|${TYPE}(?!\??:)|(?<=true|false) ?\|)|(${STRING}|[\p{L}_][\p{L}\d_./-]*)(["'’”]?\??\s{0,8}:)?`,
  "gu",
);
const QUOTED_BLANK = /^"(?:<[a-z][\w |/-]{0,80}>|\.\.\.|…)"$/i;
const QUOTED_TYPE = new RegExp(`^"(?:${TYPE}|${BLANK})"$`);

/**
 * If `source` has a placeholder, the values that it spells out besides, as JSON strings; else null. An object that
 * `fits` is a hint only if it has no such value, since `"<b>"` may be data.
 */
export function hintedValues(source: string, { fits }: { fits: boolean }): string[] | null {
  const values: string[] = [];
  // In `{"dry_run": true, ...}` the dots stand for more input, and what is there is meant.
  const spellsLiteral = /:\s*(?:true|false|-?\d)/.test(source);
  const isElision = (blank: string, at: number): boolean =>
    spellsLiteral && /^[.…]/.test(blank) && !/[:[]\s*$/.test(source.slice(Math.max(0, at - 8), at));
  let [hasBlank, key] = [false, ""];
  for (const { 1: blank, 2: word, 3: colon, index } of source.matchAll(TOKEN)) {
    if (word === undefined) hasBlank ||= blank !== undefined && !isElision(blank, index);
    else if (colon) key = word;
    else if (QUOTED_BLANK.test(word) || (!fits && QUOTED_TYPE.test(word))) hasBlank = true;
    // A hint for one of several operations has to name it.
    else if (key !== '"operation"' && !/^(true|false|null|or)$/.test(word)) {
      values.push(word.startsWith('"') ? word : `"${word}"`);
    }
  }
  return hasBlank && !(fits && values.length > 0) ? values : null;
}

/** Every string in `json`, as it is written. */
export function stringsOf(json: string): Set<string> {
  return new Set(json.match(new RegExp(STRING, "g")));
}
