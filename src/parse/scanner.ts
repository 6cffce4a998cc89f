const NEWLINE = 10;
const SPACE = 32;
const QUOTE = 34;
const HASH = 35;
const APOSTROPHE = 39;
const STAR = 42;
const SLASH = 47;
const OPEN_BRACKET = 91;
const BACKSLASH = 92;
const CLOSE_BRACKET = 93;
const BACKTICK = 96;
const OPEN_BRACE = 123;
const CLOSE_BRACE = 125;

/** Typographic quotes and apostrophes count, so that what a word processor made of JSON is reported. */
function isQuote(code: number): boolean {
  return code === QUOTE || code === APOSTROPHE || (code >= 0x2018 && code <= 0x201e);
}

/** Also the spaces that a web page or a word processor puts in. */
function isBlank(code: number): boolean {
  return code <= SPACE || (code >= 0xa0 && /[\s\u200b]/.test(String.fromCharCode(code)));
}

/** The start of an object as JavaScript, YAML or a shell would spell it: `{name:` or `{\"`. */
const LOOSE_KEY = /[A-Za-z_][\w-]{0,64}[ \t]{0,8}:|\\{1,8}"/y;
const QUOTED_KEY = /(?:"(?:[^"\\\n]|\\[^\n]){0,1000}"|[^"][^'\u2018-\u201e\n]{0,64}['\u2018-\u201e])\s{0,8}:/y;
/** A run of objects with no nesting, escape or comment, as in a log. A pattern passes over these much faster. */
const FLAT_OBJECTS = /(?:[\s,]{0,8}\{(?:"[^"\\\n]{0,200}"[\w :,.+-]{0,64}){1,64}\}){1,64}/y;

/**
 * Finds the outermost stretches of a text that open like a JSON object, without parsing them, and its HTML comments.
 * It reads no character more than a few times, so its time is linear whatever the text.
 */
export class ObjectScanner {
  /** Where the stretch found last begins and ends. */
  start = 0;
  end = 0;
  /** How deep it nests. */
  depth = 0;
  /** Whether it has no key. */
  empty = false;
  /** Whether its first key is bare, or has escaped quotes. */
  loose = false;
  /** Whether it is an HTML comment, and no object. */
  comment = false;
  /** Places ahead that have been found already. */
  #brace = -1;
  #commentStart = -1;
  #lastCloser?: number;
  /** Flat objects before this point have been matched once already. */
  #flatFrom = 0;
  /** No loose stretch begins before this point. */
  #looseFrom = 0;
  /** Comments before this point have been read once already. */
  #commentsRead = 0;

  constructor(private readonly text: string) {}

  /** Moves to the next stretch. False at the end of the text. */
  next(): boolean {
    const { text } = this;
    if (this.#commentStart < this.end) this.#commentStart = this.#nextComment();
    const commentStart = this.#commentStart;
    for (let at = this.end; at < commentStart; at++) {
      if (text.charCodeAt(at) !== OPEN_BRACE && (at = this.#nextBrace(at)) >= commentStart) break;
      let key = at + 1;
      let first = text.charCodeAt(key);
      if (first === OPEN_BRACE) continue;
      if (first === SLASH || first === HASH || isBlank(first)) first = text.charCodeAt(key = this.#afterBlanks(key));
      this.loose = first !== CLOSE_BRACE && !isQuote(first);
      if (this.loose && (first === OPEN_BRACE || at < this.#looseFrom || !this.#matches(LOOSE_KEY, key))) continue;
      // Prose may quote a lone brace: "{".
      if (key === at + 1 && isQuote(first) && isQuote(text.charCodeAt(at - 1)) && !this.#matches(QUOTED_KEY, key)) {
        continue;
      }
      this.comment = false;
      this.start = at;
      this.empty = first === CLOSE_BRACE;
      this.end = this.#close(at);
      return true;
    }
    this.comment = true;
    this.start = commentStart;
    this.end = commentStart < text.length ? text.indexOf("-->", commentStart + 2) + 3 : text.length;
    return commentStart < text.length;
  }

  /** Moves to the first stretch that ends after `place`, and gives the end of the one before it. */
  passTo(place: number): number {
    for (;;) {
      if (this.end >= this.#flatFrom && this.#matches(FLAT_OBJECTS, this.end)) {
        if (FLAT_OBJECTS.lastIndex <= place) {
          this.end = FLAT_OBJECTS.lastIndex;
          continue;
        }
        this.#flatFrom = FLAT_OBJECTS.lastIndex;
      }
      const from = this.end;
      if (!this.next() || this.end > place) return from;
    }
  }

  #nextBrace(from: number): number {
    if (this.#brace < from) this.#brace = (this.text.indexOf("{", from) + 1 || this.text.length + 1) - 1;
    return this.#brace;
  }

  /** Where the next HTML comment opens, or the end of the text. Prose may quote the opener, or never close it. */
  #nextComment(): number {
    const { text } = this;
    let at = text.indexOf("<!--", this.end);
    while (at > 0 && /^([`"'])<!--\1/.test(text.slice(at - 1, at + 5))) at = text.indexOf("<!--", at + 1);
    return at >= 0 && at + 2 <= (this.#lastCloser ??= text.lastIndexOf("-->")) ? at : text.length;
  }

  /** Takes the loose stretch found last for prose, and goes on inside it. */
  enter(): void {
    this.#looseFrom = this.end;
    this.end = this.start + 1;
  }

  #matches(pattern: RegExp, at: number): boolean {
    pattern.lastIndex = at;
    return pattern.test(this.text);
  }

  /** The first place from `at` that is neither white space nor a comment. */
  #afterBlanks(at: number): number {
    for (;;) {
      while (isBlank(this.text.charCodeAt(at))) at++;
      const end = at < this.#commentsRead ? at : this.#afterComment(at);
      if (end === at) return at;
      at = this.#commentsRead = end;
    }
  }

  #afterComment(at: number): number {
    const { text } = this;
    const [first, second] = [text.charCodeAt(at), text.charCodeAt(at + 1)];
    // Not the colour #fff.
    if (first === HASH ? !isBlank(second) : first !== SLASH || (second !== SLASH && second !== STAR)) return at;
    const closer = second === STAR ? "*/" : "\n";
    const found = text.indexOf(closer, at + (second === STAR ? 2 : 1));
    return found < 0 ? text.length : found + closer.length;
  }

  /** Where the braces opened at `at` balance. If they never do: the next code fence, or the end of the text. */
  #close(at: number): number {
    const { text } = this;
    const { length } = text;
    let braces = 0;
    let brackets = 0;
    let deepest = 0;
    for (; at < length; at++) {
      let code = text.charCodeAt(at);
      if (code === QUOTE) {
        while (++at < length && (code = text.charCodeAt(at)) !== QUOTE && code !== NEWLINE) {
          if (code === BACKSLASH) at++;
        }
      } else if (code === OPEN_BRACE) deepest = Math.max(deepest, ++braces + brackets);
      else if (code === CLOSE_BRACE && --braces === 0) break;
      else if (code === OPEN_BRACKET) deepest = Math.max(deepest, braces + ++brackets);
      else if (code === CLOSE_BRACKET && brackets > 0) brackets--;
      else if (code === BACKSLASH) at++;
      else if (code === SLASH || code === HASH) at = Math.max(at, this.#afterComment(at) - 1);
      else if (code === BACKTICK && isBlank(text.charCodeAt(at - 1)) && text.startsWith("```", at)) break;
    }
    this.depth = deepest;
    return braces === 0 ? at + 1 : Math.min(at, length);
  }
}
