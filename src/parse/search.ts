import { PARSE_LIMITS, ParseError } from "./error.ts";
import { type Fault, type JsonObject, readObject } from "./lenient_json.ts";
import { ObjectScanner } from "./scanner.ts";
import { searchOrder, type Span } from "./sections.ts";

/** Wording a problem is slow, and only the first is reported, so it is put off. */
export type Fit<T> = { value: T } | { problem(): string };

/** What a search looks for. */
export interface Target<T> {
  /** An object that names one of these is meant for this target. With none, every object is. */
  keys: string[];
  fit(object: JsonObject): Fit<T>;
}

export interface Found<T> {
  value: T;
  /** The object that it came from, as strict JSON. */
  json: string;
}

/** The first complaint of each kind. */
interface Complaints {
  misfit?: string;
  broken?: Fault;
}

const TOO_DEEP: Fault = { offset: 0, fault: `it nests more than ${PARSE_LIMITS.depth} levels deep` };

function refusal(prompt: string, { misfit, broken }: Complaints): ParseError {
  if (!broken) return new ParseError(misfit);
  let line = 1;
  for (let at = prompt.indexOf("\n"); at >= 0 && at < broken.offset; at = prompt.indexOf("\n", at + 1)) line++;
  const words = `The JSON on line ${line} of the prompt is broken: ${broken.fault}`;
  return new ParseError(misfit ? `${misfit}\n${words}` : words);
}

/** Tries the objects in one part of a prompt, and remembers why they failed. */
class PartSearch<T> {
  readonly complaints: Complaints = {};
  readonly #text: string;
  readonly #offset: number;

  constructor(prompt: string, { start, end }: Span, private readonly target: Target<T>) {
    this.#text = prompt.slice(start, end);
    this.#offset = start;
  }

  /** The first object that names one of the keys and fits. Objects that do not spell a key are never parsed. */
  aimed(): Found<T> | null {
    const text = this.#text;
    const { keys } = this.target;
    // Not RegExp.escape: authors also test their agents under Node 20.
    const names = keys.map((key) => key.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
    const spelledKey = new RegExp(`["'\\u2018-\\u201e](?:${names})["'\\u2018-\\u201e]`);
    const hint = new RegExp(`${spelledKey.source}|\\\\[u/]`, "g");
    const scanner = new ObjectScanner(text);
    for (let match = hint.exec(text); match && scanner.next();) {
      if (match.index < scanner.start) {
        hint.lastIndex = scanner.start;
        match = hint.exec(text);
      }
      if (!match || match.index >= scanner.end || scanner.empty) continue;
      const found = this.#attempt(scanner, {
        counts: (object) => keys.some((key) => Object.hasOwn(object, key)),
        countsBroken: (source) => spelledKey.test(source),
      });
      if (found) return found;
    }
    if (!this.complaints.misfit && !this.complaints.broken) this.#noteUnquoted(names);
    return null;
  }

  /** The first object with a key that fits, else an empty one. With `firstOnly`, no object after a misfit is tried. */
  any(firstOnly: boolean): Found<T> | null {
    let empty: Stretch | undefined;
    for (const scanner = new ObjectScanner(this.#text); scanner.next();) {
      if (scanner.empty) empty ??= { start: scanner.start, end: scanner.end, depth: 1 };
      const found = scanner.empty ? null : this.#attempt(scanner);
      if (found || (firstOnly && this.complaints.misfit)) return found;
    }
    return empty && !this.complaints.misfit && !this.complaints.broken ? this.#attempt(empty) : null;
  }

  #attempt({ start, end, depth }: Stretch, filter?: Filter): Found<T> | null {
    const source = this.#text.slice(start, end);
    const offset = this.#offset + start;
    const object = depth > PARSE_LIMITS.depth ? TOO_DEEP : readObject(source);
    if ("fault" in object) {
      if (!filter || filter.countsBroken(source)) {
        this.complaints.broken ??= { ...object, offset: offset + object.offset };
      }
      return null;
    }
    if (filter && !filter.counts(object.value)) return null;
    const fit = this.target.fit(object.value);
    if ("value" in fit) return { value: fit.value, json: object.json };
    this.complaints.misfit ??= fit.problem();
    return null;
  }

  /** `{branch: "main"}` is no JSON, but it is surely meant as input: a later part must not stand in for it. */
  #noteUnquoted(names: string): void {
    const index = this.#text.search(new RegExp(`\\{\\s*(?:${names})\\s*:\\s*(?:["'\\d[]|true|false)`));
    if (index >= 0) this.complaints.broken = { offset: this.#offset + index, fault: 'keys need double quotes (")' };
  }
}

type Stretch = Span & { depth: number };

interface Filter {
  counts(object: JsonObject): boolean;
  countsBroken(source: string): boolean;
}

/** Finds the input for `target`. The first part of the prompt that holds an object meant for it decides. */
export function search<T>(prompt: string, target: Target<T>): Found<T> {
  if (typeof prompt !== "string") throw new ParseError(`The prompt must be a string, not ${typeof prompt}`);
  if (prompt.length > PARSE_LIMITS.length) {
    throw new ParseError(`The prompt has ${prompt.length} characters; the limit is ${PARSE_LIMITS.length}`);
  }
  const parts = searchOrder(prompt).map((span) => new PartSearch(prompt, span, target));
  const decide = (look: (part: PartSearch<T>) => Found<T> | null): Found<T> | null => {
    for (const part of parts) {
      const found = look(part);
      if (found) return found;
      if (part.complaints.misfit || part.complaints.broken) throw refusal(prompt, part.complaints);
    }
    return null;
  };
  const keyed = target.keys.length > 0;
  const found = (keyed ? decide((part) => part.aimed()) : null) ?? decide((part) => part.any(keyed));
  if (found) return found;
  const wanted = keyed ? ` Add one with the keys it needs from: ${target.keys.join(", ")}` : "";
  throw new ParseError(`No JSON object found in the prompt.${wanted}`);
}
