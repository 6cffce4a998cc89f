import { PARSE_LIMITS, ParseError } from "./error.ts";
import { Keys } from "./keys.ts";
import { type Fault, type JsonObject, readObject } from "./lenient_json.ts";
import { ObjectScanner } from "./scanner.ts";
import { type Part, searchOrder, type Span } from "./sections.ts";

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
const LOOSE: Fault = { offset: 0, fault: 'keys need plain double quotes (")' };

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

  constructor(prompt: string, private readonly part: Part, private readonly target: Target<T>) {
    this.#text = prompt.slice(part.start, part.end);
  }

  /** The first object that names one of the keys and fits. Objects that do not spell a key are never parsed. */
  aimed(keys: Keys): Found<T> | null {
    const text = this.#text;
    const { hint } = keys;
    const scanner = new ObjectScanner(text);
    const filter: Filter = {
      counts: (object) => keys.names.some((key) => Object.hasOwn(object, key)),
      countsBroken: (source) => keys.quoted.test(source) || keys.loose.test(source),
    };
    hint.lastIndex = 0;
    for (let match = hint.exec(text); match && scanner.next();) {
      if (match.index < scanner.start) {
        hint.lastIndex = scanner.start;
        match = hint.exec(text);
      }
      if (!match || match.index >= scanner.end || scanner.empty) continue;
      if (scanner.loose && !keys.loose.test(text.slice(scanner.start, scanner.end))) scanner.enter();
      else {
        const found = this.#attempt(scanner, filter);
        if (found) return found;
      }
    }
    if (this.part.typed && !this.complaints.misfit && !this.complaints.broken) this.#noteSlip(keys);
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

  #attempt({ start, end, depth, loose }: Stretch, filter?: Filter): Found<T> | null {
    const source = this.#text.slice(start, end);
    const offset = this.part.start + start;
    const object = loose ? LOOSE : depth > PARSE_LIMITS.depth ? TOO_DEEP : readObject(source);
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

  /** An object with a misspelt key is surely meant as input: a later part must not stand in for it. */
  #noteSlip(keys: Keys): void {
    const slip = keys.misspelt(this.#text);
    if (!slip) return;
    const fit = this.target.fit({});
    const lacking = "problem" in fit ? `${fit.problem()}. ` : "";
    this.complaints.misfit = `${lacking}The key "${slip.found}" is unknown. Did you mean "${slip.meant}"?`;
  }
}

type Stretch = Span & { depth: number; loose?: boolean };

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
  const keys = new Keys(target.keys);
  const found = (keyed ? decide((part) => part.aimed(keys)) : null) ?? decide((part) => part.any(keyed));
  if (found) return found;
  const wanted = keyed ? ` Add one with the keys it needs from: ${target.keys.join(", ")}` : "";
  throw new ParseError(`No JSON object found in the prompt.${wanted}`);
}
