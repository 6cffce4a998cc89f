/** Finds what a passage of the prompt offers as input. `search.ts` decides among it. */
import { isObject, type JsonObject } from "../model/json.ts";
import { PARSE_LIMITS } from "./error.ts";
import { ANY_MEMBER, isRespelling, type Keys, keysIn, LOOSE_MEMBER, MEMBER, SETTING } from "./keys.ts";
import { type Fault, type ParsedObject, readObject } from "./lenient_json.ts";
import { ObjectScanner } from "./scanner.ts";
import { type Passage, passageOf } from "./sections.ts";

/** An object that was read. It stands at `path` in the strict JSON `json`. */
export interface Readable {
  kind: "object";
  /** Its offset in the prompt. */
  at: number;
  object: JsonObject;
  json: string;
  path: (string | number)[];
}

export type Candidate =
  | Readable
  /** Text that opens like an object, and is none. `loose` if it may as well be code. */
  | { kind: "broken"; at: number; fault: string; source: string; loose: boolean }
  /** A key with a value, outside any object. It is `certain` to be damaged input, or else may be prose. */
  | { kind: "stray"; at: number; key: string; certain: boolean };

const TOO_DEEP: Fault = { offset: 0, fault: `it nests more than ${PARSE_LIMITS.depth} levels deep` };
const LOOSE: Fault = { offset: 0, fault: 'keys need plain double quotes (")' };
/** How often JSON is looked for in a string of JSON in a string. */
const MOST_ENCODINGS = 3;
/** What stands before and after an object that is a value in a larger one. */
const OPENS_VALUE = /"\s*:[\s[]*$/;
const CLOSES_VALUE = /^[^\w{]*[,}]/;

/** The stretch at which `scanner` stands. */
function read({ text, place }: Passage, { start, end, depth, loose }: ObjectScanner): Candidate {
  const source = text.slice(start, end);
  const result: ParsedObject | Fault = loose ? LOOSE : depth > PARSE_LIMITS.depth ? TOO_DEEP : readObject(source);
  return "fault" in result
    ? { kind: "broken", at: place(start + result.offset), fault: result.fault, source, loose }
    : { kind: "object", at: place(start), object: result.value, json: result.json, path: [] };
}

/** Every object of `passage`, and what is left of one whose opening is damaged. */
export function* everyCandidate(passage: Passage): Generator<Candidate> {
  const { text, place } = passage;
  const scanner = new ObjectScanner(text);
  for (let from = 0, more = true; more; from = scanner.end) {
    more = scanner.next();
    const prose = text.slice(from, scanner.start);
    const isValue = !scanner.comment && OPENS_VALUE.test(prose.slice(-64)) &&
      CLOSES_VALUE.test(text.slice(scanner.end, scanner.end + 64));
    const [member] = isValue || /[{}]/.test(prose) ? keysIn(prose + (isValue ? "{" : ""), MEMBER) : [];
    if (member) yield { kind: "stray", at: place(from + member.at), key: member.key, certain: isValue };
    if (!scanner.comment) yield read(passage, scanner);
  }
}

/** Finds, in one passage, what names one of a schema's keys. */
class KeyedReader {
  /** The keys that prose has set so far. */
  readonly #settings = new Set<string>();

  constructor(private readonly passage: Passage, private readonly keys: Keys, private readonly encodings = 0) {}

  /** An object that does not spell a key, or nearly, is never parsed. */
  *candidates(): Generator<Candidate> {
    const { text } = this.passage;
    const scanner = new ObjectScanner(text);
    const mentions = this.keys.mentions(text);
    for (let mention = mentions(0); mention < text.length; mention = mentions(scanner.end)) {
      const from = scanner.passTo(mention);
      if (mention < scanner.start) yield* this.#strays(from, scanner.start);
      if (scanner.comment || scanner.empty || mentions(scanner.start) >= scanner.end) continue;
      if (scanner.loose && !this.#names(text.slice(scanner.start, scanner.end), LOOSE_MEMBER)) {
        scanner.enter();
        continue;
      }
      const found = read(this.passage, scanner);
      if (found.kind === "object") yield* this.#within(found, found.object, []);
      else if (found.kind === "broken" && this.#names(found.source, ANY_MEMBER)) yield found;
    }
  }

  /** A program does not mistype, so a key of its own that is merely like one of the schema's is unrelated. */
  #counts(key: string): boolean {
    const meant = this.keys.meant(key);
    return meant !== undefined && (this.passage.typed || isRespelling(key, meant));
  }

  #names(source: string, pattern: RegExp): boolean {
    for (const { key } of keysIn(source, pattern)) if (this.#counts(key)) return true;
    return false;
  }

  *#strays(start: number, end: number): Generator<Candidate> {
    const { text, typed, place } = this.passage;
    const prose = text.slice(start, end);
    for (const { key, at } of keysIn(prose, MEMBER)) {
      if (this.#counts(key)) yield { kind: "stray", at: place(start + at), key, certain: true };
    }
    // Prose has lines such as "Branch: main", so only the schema's own spelling counts here, or a name in camel case.
    for (const { key, at } of typed ? keysIn(prose, SETTING) : []) {
      const meant = this.keys.meant(key);
      if (meant === undefined || this.#settings.has(meant)) continue;
      if (key !== meant && !(/^[a-z]/.test(key) && isRespelling(key, meant))) continue;
      this.#settings.add(meant);
      yield { kind: "stray", at: place(start + at), key: meant, certain: false };
    }
  }

  /** The outermost objects in `value` that name a key. */
  *#within(outer: Readable, value: unknown, path: Readable["path"]): Generator<Candidate> {
    if (typeof value === "string" && this.encodings < MOST_ENCODINGS && this.#isEnvelope(outer, value)) {
      const passage = passageOf(value, this.passage.typed, () => outer.at);
      yield* new KeyedReader(passage, this.keys, this.encodings + 1).candidates();
    } else if (Array.isArray(value)) {
      for (const [index, item] of value.entries()) yield* this.#within(outer, item, [...path, index]);
    } else if (isObject(value)) {
      if (Object.keys(value).some((key) => this.#counts(key))) return yield { ...outer, object: value, path };
      for (const [key, item] of Object.entries(value)) yield* this.#within(outer, item, [...path, key]);
    }
  }

  /**
   * Whether input is looked for in the string `text`. A signal's strings may be anyone's words, as an issue's body is,
   * so there it must be all JSON, or the whole of a body of plain text, which arrives as `{"text": …}`.
   */
  #isEnvelope({ object }: Readable, text: string): boolean {
    if (!/[{}]/.test(text)) return false;
    return this.passage.typed || /^\s*\{\s*"/.test(text) || (object.text === text && Object.keys(object).length === 1);
  }
}

/** What in `passage` names one of `keys`, in the order in which it stands. */
export function keyedCandidates(passage: Passage, keys: Keys): Generator<Candidate> {
  return new KeyedReader(passage, keys).candidates();
}
