/** Decides what the input is. Where that is in doubt, it refuses: an agent acts on what it is given. */
import { type Candidate, everyCandidate, keyedCandidates, type Readable } from "./candidates.ts";
import { PARSE_LIMITS, ParseError } from "./error.ts";
import { hintedValues, stringsOf } from "./hints.ts";
import { isRespelling, isShortFor, Keys, keysIn, LOOSE_MEMBER } from "./keys.ts";
import { repeatedKey } from "./lenient_json.ts";
import { type Passage, searchOrder } from "./sections.ts";
import { isSame, type Target } from "./targets.ts";

export interface Found<T> extends Readable {
  value: T;
}

/** Why a candidate is not the input. */
interface Objection {
  at: number;
  words(): string;
  /** Whether it gives way to `found`, as a format hint does to the object that follows it. */
  yieldsTo?(found: Found<unknown>): boolean;
}

/** What one passage comes to. With an objection, its object cannot be trusted. */
interface Verdict<T> {
  found?: Found<T>;
  objection?: Objection;
}

const SHOWN_CHARACTERS = 300;
const SET_ASIDE = "put it between <!-- and -->";

function isEmpty(object: object): boolean {
  return Object.keys(object).length === 0;
}

class Search<T> {
  readonly #strings = new WeakMap<Found<unknown>, Set<string>>();

  constructor(private readonly prompt: string, private readonly target: Target<T>) {}

  /** The first part of the prompt that has anything meant for the target decides. */
  run(): Found<T> {
    const { keys: names, otherKeys = [] } = this.target;
    const parts = searchOrder(this.prompt);
    const [keys, others] = [new Keys(names), new Keys(otherKeys)];
    for (const part of names.length > 0 ? parts : []) {
      const found = this.#decide(part.map((passage) => this.#only(passage, keys))) ??
        this.#decide(part.map((passage) => passage.typed && otherKeys.length > 0 ? this.#only(passage, others) : {}));
      if (!found) continue;
      for (const passed of parts.slice(0, parts.indexOf(part)).flat()) this.#requireNoInput(passed, found);
      return found;
    }
    for (const part of parts) {
      const verdicts = part.map((passage) => this.#first(passage));
      const sound = verdicts.flatMap(({ found, objection }) => objection ? [] : found ?? []);
      const found = sound.find(({ object }) => !isEmpty(object)) ?? sound[0] ?? this.#decide(verdicts);
      if (found) return found;
    }
    const wanted = names.length > 0 ? ` Add one with the keys it needs from: ${names.join(", ")}` : "";
    throw new ParseError(`No JSON object found in the prompt.${wanted}`);
  }

  /** Refuses to pass over what a person may have meant as input, with the wrong keys, in favour of `older`. */
  #requireNoInput(passage: Passage, older: Found<T>): void {
    const { keys: names, name } = this.target;
    const isMeant = (key: string): boolean => passage.corrects ?? names.some((name) => isShortFor(key, name));
    for (const candidate of passage.typed ? everyCandidate(passage) : []) {
      if (candidate.kind !== "object" || !Object.keys(candidate.object).some(isMeant)) continue;
      throw new ParseError(
        `The object on line ${this.#line(candidate.at)} of the prompt has none of the keys of ${name}: ` +
          `${names.join(", ")}. The one on line ${this.#line(older.at)} cannot stand in for it. ` +
          `Send the input again with those keys. If the object is not input, ${SET_ASIDE}.`,
      );
    }
  }

  /** The input in one part, if it has any. One step's result is not held against another's. */
  #decide(verdicts: Verdict<T>[]): Found<T> | undefined {
    const [found, ...more] = verdicts.flatMap(({ found, objection }) => objection ? [] : found ?? []);
    const rival = found && more.find((other) => !this.#agree(found, other));
    if (found && rival) throw this.#ambiguity(found, rival, "Put the one that is meant in the task or a follow-up.");
    const { objection, found: beside } = verdicts.find(({ objection }) => objection) ?? {};
    if (found || !objection) return found;
    if (!beside) throw new ParseError(objection.words());
    const [sound, faulty] = [this.#line(beside.at), this.#line(objection.at)];
    throw new ParseError(
      `${objection.words()}\nThe object on line ${sound} cannot stand in for what is on line ${faulty}. ` +
        `Correct that, or if it is not input, ${SET_ASIDE}.`,
    );
  }

  /** The one object in `passage` that names a key and fits. */
  #only(passage: Passage, keys: Keys): Verdict<T> {
    const fitting: Found<T>[] = [];
    const hints: Found<T>[] = [];
    const objections: Objection[] = [];
    let certain = 0;
    for (const candidate of keyedCandidates(passage, keys)) {
      const judged = this.#judge(candidate, passage);
      if ("words" in judged) objections.push(judged);
      else {
        const isHint = passage.typed && judged.path.length === 0 && hintedValues(judged.json, { fits: true });
        const list = isHint ? hints : fitting;
        if (!list[0] || (list.length < 2 && !this.#agree(list[0], judged))) list.push(judged);
      }
      if ("words" in judged && !judged.yieldsTo) certain++;
      // Nothing further on can make this any better.
      if (certain + fitting.length > 1) break;
    }
    // With nothing better, what looked like a placeholder is data.
    const [found, rival] = fitting.length > 0 ? fitting : hints;
    if (found && rival) throw this.#ambiguity(found, rival, `Remove the one that is not meant, or ${SET_ASIDE}.`);
    const objection = objections.find(({ yieldsTo }) => !yieldsTo) ??
      objections.find(({ yieldsTo }) => !found || !yieldsTo?.(found));
    return this.#checked({ found, objection }, passage);
  }

  /** The first object in `passage` that has a key, else an empty one. */
  #first(passage: Passage): Verdict<T> {
    const doubts: Objection[] = [];
    // With a schema, this is reached only if nothing names a key, so whatever is broken is about something else.
    const keyed = this.target.keys.length > 0;
    let empty: Readable | undefined;
    for (const candidate of everyCandidate(passage)) {
      if (candidate.kind === "object" && isEmpty(candidate.object)) {
        empty ??= candidate;
        continue;
      }
      if (candidate.kind === "stray" && keyed) continue;
      const judged = this.#judge(candidate, passage);
      if (!("words" in judged)) {
        return this.#checked({ found: judged, objection: doubts.find(({ yieldsTo }) => !yieldsTo?.(judged)) }, passage);
      }
      if (candidate.kind === "stray" ? !candidate.certain : candidate.kind === "broken" && keyed) {
        judged.yieldsTo = () => true;
      } else if (candidate.kind === "broken" && candidate.loose) {
        // Code is full of such braces.
        judged.yieldsTo ??= ({ object }) =>
          [...keysIn(candidate.source, LOOSE_MEMBER)].every(({ key }) => !Object.hasOwn(object, key));
      }
      if (!judged.yieldsTo) return { objection: judged };
      doubts.push(judged);
    }
    const last = doubts[0] ?? (empty && this.#judge(empty, passage));
    return last === undefined ? {} : "words" in last ? { objection: last } : { found: last };
  }

  #judge(candidate: Candidate, { typed }: Passage): Found<T> | Objection {
    const { at } = candidate;
    if (candidate.kind === "object") {
      const fit = this.target.fit(candidate.object, typed);
      if ("value" in fit) return { ...candidate, value: fit.value };
      const source = candidate.path.length === 0 ? candidate.json : JSON.stringify(candidate.object);
      return { at, words: fit.problem, yieldsTo: this.#asHint(source) };
    }
    if (candidate.kind === "broken") {
      const words = (): string => `The JSON on line ${this.#line(at)} of the prompt is broken: ${candidate.fault}`;
      return { at, words, yieldsTo: this.#asHint(candidate.source) };
    }
    const { key } = candidate;
    const words = (): string =>
      `The key "${key}" on line ${this.#line(at)} of the prompt is not in a JSON object. ` +
      `Write the input as {"${key}": …}, with nothing in front of its lines.`;
    // Prose may repeat what the object says.
    const isSet = ({ object }: Found<unknown>): boolean => Object.keys(object).some((set) => isRespelling(set, key));
    return { at, words, yieldsTo: candidate.certain ? undefined : isSet };
  }

  /** A hint gives way to an object that has each value that the hint spells out. Otherwise it is half filled in. */
  #asHint(source: string): Objection["yieldsTo"] {
    const values = hintedValues(source, { fits: false });
    return values === null ? undefined : (found) => {
      if (!this.#strings.has(found)) this.#strings.set(found, stringsOf(found.json));
      return values.every((value) => this.#strings.get(found)?.has(value));
    };
  }

  /** Objects to a key that a person wrote twice. Keys such as "//" are comments. */
  #checked(verdict: Verdict<T>, { typed }: Passage): Verdict<T> {
    const { found, objection } = verdict;
    const key = typed && found && !objection ? repeatedKey(found.json, (key) => /^\p{L}/u.test(key)) : undefined;
    if (!found || key === undefined) return verdict;
    const words = (): string =>
      `The JSON on line ${this.#line(found.at)} of the prompt has the key "${key}" twice. Keep the one that is meant.`;
    return { objection: { at: found.at, words } };
  }

  #agree(a: Found<T>, b: Found<T>): boolean {
    return isSame(a.value, b.value) || isSame(a.object, b.object);
  }

  #ambiguity(first: Found<T>, second: Found<T>, remedy: string): ParseError {
    const shown = [first, second].map(({ at, object }) => {
      const json = JSON.stringify(object);
      const cut = json.length > SHOWN_CHARACTERS ? `${json.slice(0, SHOWN_CHARACTERS)}…` : json;
      return `\nOn line ${this.#line(at)}: ${cut}`;
    });
    return new ParseError(`Two different objects in the prompt fit ${this.target.name}. ${remedy}${shown.join("")}`);
  }

  #line(offset: number): number {
    const { prompt } = this;
    let line = 1;
    for (let at = prompt.indexOf("\n"); at >= 0 && at < offset; at = prompt.indexOf("\n", at + 1)) line++;
    return line;
  }
}

/** Finds the input for `target`. Throws a `ParseError` that says what to change. */
export function search<T>(prompt: string, target: Target<T>): Found<T> {
  if (typeof prompt !== "string") throw new ParseError(`The prompt must be a string, not ${typeof prompt}`);
  if (prompt.length > PARSE_LIMITS.length) {
    throw new ParseError(`The prompt has ${prompt.length} characters; the limit is ${PARSE_LIMITS.length}`);
  }
  return new Search(prompt, target).run();
}
