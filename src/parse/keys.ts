import { distance } from "fastest-levenshtein";

const QUOTE = `["'\\u2018-\\u201e]`;
const ANY_KEY = new RegExp(`(?:\\{\\s*|${QUOTE})([\\w-]{2,64})\\\\*${QUOTE}?\\s*:`, "g");

function plain(key: string): string {
  return key.toLowerCase().replace(/[-_]/g, "");
}

/** The ways in which a text can name one of a schema's keys. */
export class Keys {
  /** A key in quotes of any kind. */
  readonly quoted: RegExp;
  /** A key with no quotes, or with escaped ones, before a colon. */
  readonly loose: RegExp;
  /** Matches within every object that may name a key, also by escapes. Global. */
  readonly hint: RegExp;

  constructor(readonly names: string[]) {
    // Not RegExp.escape: authors also test their agents under Node 20.
    const any = `(?:${names.map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|")})`;
    this.quoted = new RegExp(QUOTE + any + QUOTE);
    this.loose = new RegExp(`(?<![\\w-])${any}(?:\\\\+")?\\s*:`);
    this.hint = new RegExp(`${any}|\\\\[u/]`, "g");
  }

  /** A key in `text` that is none of these, but so near one that it must be a slip. */
  misspelt(text: string): { found: string; meant: string } | undefined {
    const seen = new Set(this.names);
    for (const [, found = ""] of text.matchAll(ANY_KEY)) {
      if (seen.has(found)) continue;
      seen.add(found);
      const meant = this.names.find((name) =>
        distance(plain(found), plain(name)) <= Math.min(2, (name.length >> 1) - 1)
      );
      if (meant !== undefined) return { found, meant };
    }
  }
}
