import { distance } from "fastest-levenshtein";

const LONGEST_KEY = 64;

/** A quote of any kind, also as a shell, a spreadsheet, a web page or a URL spells it. */
const QUOTE = String.raw`(?:\\{0,8}(?:["'\u2018-\u201e«»]|&quot;|&#0?3[49];|%22)){1,4}`;
/** Markdown puts a backslash before an underscore. */
const KEY = String.raw`(?! )(?:[^\n"'\\&%:=\u2018-\u201e«»]|\\_){1,${LONGEST_KEY}}`;
const LITERAL = String.raw`(?:[Tt]rue|[Ff]alse|null|None)\b|-?\d`;
const BARE_KEY = String.raw`[A-Za-z_][\w-]{0,${LONGEST_KEY}}`;

/** `"key": value`, as it stands in an object. */
export const MEMBER = new RegExp(
  `${QUOTE}(${KEY})${QUOTE}\\s{0,8}(?:[:：]|%3A)\\s{0,8}(?=${QUOTE}|[[{]|${LITERAL})`,
  "g",
);

/** A line of YAML, `key: true` or `key=value` within a sentence, or a key whose quotes a shell has eaten. */
export const SETTING = new RegExp(
  [
    String.raw`^[^\nA-Za-z_]{0,32}(${BARE_KEY})\\{0,8}: (?:\S{1,500}|.{1,500},)[ \t]{0,8}$`,
    String.raw`(?<![^\s(\x60])(${BARE_KEY})(?:: ?(?:["']|${LITERAL})|=[^\s=>])`,
    String.raw`[{,\\]\\{0,8}(${BARE_KEY})\\{0,8}\s{0,8}[:=]`,
  ].join("|"),
  "gm",
);

/** A key with no quotes, or with escaped ones. */
export const LOOSE_MEMBER = new RegExp(`(?<![\\w-])(${BARE_KEY})(?:\\\\{1,8}"?)?\\s{0,8}:`, "g");

/** Whatever stands where a key would, in text that is not valid JSON. */
export const ANY_MEMBER = new RegExp(`${QUOTE}(${KEY})(?=${QUOTE})|${LOOSE_MEMBER.source}`, "g");

/** The keys that `pattern`, one of the above, finds in `text`. */
export function* keysIn(text: string, pattern: RegExp): Generator<{ key: string; at: number }> {
  for (const match of text.matchAll(pattern)) yield { key: match[1] ?? match[2] ?? match[3] ?? "", at: match.index };
}

function plain(key: string): string {
  return key.toLowerCase().replace(/[^\p{L}\p{N}$@]/gu, "");
}

/** Whether two keys differ only in case and in how their words are joined, as `dryRun` and `dry_run` do. */
export function isRespelling(key: string, name: string): boolean {
  return plain(key) === plain(name);
}

/** Whether `key` is `name` cut short, as `repo` is `repository`. */
export function isShortFor(key: string, name: string): boolean {
  return plain(key).length > 2 && plain(name).startsWith(plain(key));
}

/** Whether `a` is a slip of the hand for `b`. One other letter makes a short word another word: `date`, `data`. */
function isTypo(a: string, b: string): boolean {
  if (b.length < 4 || Math.abs(a.length - b.length) > 2) return false;
  if (a.replace(/\d/g, "") === b.replace(/\d/g, "")) return false;
  const edits = distance(a, b);
  if (edits === 1) return b.length > 4 || a.length !== b.length;
  return edits === 2 && (b.length > 8 || a === `${b}es` || [...a].sort().join() === [...b].sort().join());
}

const KEY_CHARACTERS = Uint8Array.from(
  { length: 128 },
  (_, code) => Number(/[\w.\\-]/.test(String.fromCharCode(code))),
);

function isKeyCharacter(code: number): boolean {
  return code < 128 && KEY_CHARACTERS[code] === 1;
}

/** The keys of a schema, and the misspellings of them. */
export class Keys {
  /** Any of the names, or an escape that may spell one. */
  readonly #spelt: RegExp;
  readonly #meant = new Map<string, string | undefined>();
  /** No shorter key is near a name. */
  readonly #shortest: number;

  constructor(readonly names: string[]) {
    // Not RegExp.escape: authors also test their agents under Node 20.
    const any = names.map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
    this.#spelt = new RegExp(`${any}|\\\\[u/]`, "g");
    this.#shortest = Math.min(...names.map((name) => plain(name).length).map((n) => n < 4 ? n : Math.max(3, n - 2)));
    for (const name of names) this.#meant.set(name, name);
  }

  /** The name that `key` is, or is so near that it must be a slip. */
  meant(key: string): string | undefined {
    if (!this.#meant.has(key)) {
      const written = plain(key);
      this.#meant.set(
        key,
        this.names.find((name) => plain(name) === written) ?? this.names.find((name) => isTypo(written, plain(name))),
      );
    }
    return this.#meant.get(key);
  }

  /**
   * Gives a quick test of whether a stretch of `text` may name a key, so that the rest is never parsed. It gives the
   * first such place at or after `from`, which must never go back, or Infinity.
   */
  mentions(text: string): (from: number) => number {
    let [spelt, misspelt] = [-1, -1];
    return (from) => {
      if (spelt < from) {
        this.#spelt.lastIndex = from;
        spelt = this.#spelt.exec(text)?.index ?? Infinity;
      }
      if (misspelt < from) misspelt = this.#nextMeant(text, from);
      return Math.min(spelt, misspelt);
    };
  }

  /** The next colon that follows a key. Reading back from each is several times quicker than a pattern. */
  #nextMeant(text: string, from: number): number {
    for (let at = text.indexOf(":", from); at >= 0; at = text.indexOf(":", at + 1)) {
      let end = at;
      while (end > at - 8 && !isKeyCharacter(text.charCodeAt(end - 1))) end--;
      let start = end;
      while (start > end - LONGEST_KEY && isKeyCharacter(text.charCodeAt(start - 1))) start--;
      if (end - start >= this.#shortest && this.meant(text.slice(start, end)) !== undefined) return at;
      // A key in quotes may be several words: "dry run".
      if (text.charCodeAt(start - 1) === 32 && text.charCodeAt(end) === 34) {
        const words = text.slice(Math.max(0, end - LONGEST_KEY), end);
        if (this.meant(words.slice(words.lastIndexOf('"') + 1)) !== undefined) return at;
      }
    }
    return Infinity;
  }
}
