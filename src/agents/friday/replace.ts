import { distance } from "fastest-levenshtein";
import { clip } from "../../model/text.ts";
import { fold, looseMatches, type Match } from "./loose_match.ts";
import { splitLines, withEndingsOf } from "./text_file.ts";

/** A line that the file has more often than this says nothing about where a piece belongs. */
const COMMON = 50;
const HINT_LINES = 30;

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

/** Where in `lines` the piece `wanted` most likely starts. Undefined if nothing is like it. */
function likeliestStart(lines: string[], wanted: string[]): number | undefined {
  const places = Map.groupBy(lines.keys(), (at) => lines[at]);
  const votes = new Map<number, number>();
  const vote = (start: number, weight: number): unknown => votes.set(start, (votes.get(start) ?? 0) + weight);
  for (const [index, line] of wanted.entries()) {
    const found = places.get(line) ?? [];
    if (line !== "" && found.length <= COMMON) { for (const at of found) vote(at - index, line.length / found.length); }
  }
  // The line that differs may be the only one that tells.
  const odd = wanted.filter((line) => !places.has(line)).sort((a, b) => b.length - a.length)[0];
  if (odd !== undefined) {
    const likeness = lines.map((line) => {
      if (line.includes(odd)) return 1;
      const longer = Math.max(line.length, odd.length);
      return longer > 2 * Math.min(line.length, odd.length, 500) ? 0 : 1 - distance(line, odd) / longer;
    });
    const best = likeness.reduce((most, value) => Math.max(most, value), 0.5);
    const index = wanted.indexOf(odd);
    for (const [at, value] of likeness.entries()) if (value === best) vote(at - index, odd.length * value);
  }
  return [...votes].sort(([, a], [, b]) => b - a)[0]?.[0];
}

/** Points the model at what it most likely meant. */
function nearMiss(text: string, { old, replacement }: { old: string; replacement: string }): string {
  const [lines, wanted] = [splitLines(text), splitLines(old)];
  if (wanted.every((line) => /^\s*\d+\t/.test(line))) return "Leave out the line numbers that read_file shows.";
  const start = likeliestStart(splitLines(fold(text)), splitLines(fold(old)));
  if (start === undefined) return "Read the file again and copy the text exactly.";
  const differs = Math.max(0, wanted.findIndex((line, index) => fold(line) !== fold(lines[start + index] ?? "")));
  const from = Math.max(0, start, start + differs - HINT_LINES / 2);
  const shown = lines.slice(from, Math.min(start + wanted.length + 1, from + HINT_LINES)).map((line) =>
    clip(line, 500)
  );
  const done = replacement.trim() && shown.join("\n").includes(replacement.trim()) ? " new_text is there already." : "";
  const first = Math.max(0, start + differs) + 1;
  return `The closest text first differs at line ${first}.${done} From line ${from + 1} the file has:\n${
    shown.join("\n")
  }`;
}

function* exactMatches(text: string, { old, replacement }: { old: string; replacement: string }): Generator<Match> {
  for (let start = text.indexOf(old); start >= 0; start = text.indexOf(old, start + 1)) {
    yield { start, end: start + old.length, replacement };
  }
}

/** With `all`, the matches that do not overlap. Otherwise the first few, since those that overlap are ambiguous too. */
function choose(matches: Generator<Match>, all: boolean): Match[] {
  if (!all) return matches.take(5).toArray();
  const chosen: Match[] = [];
  for (const match of matches) if (match.start >= (chosen.at(-1)?.end ?? 0)) chosen.push(match);
  return chosen;
}

/**
 * Replaces the one place where `old` stands in `text`, or with `all` every place. If it stands nowhere exactly, it may
 * differ in blanks and typography, and the result is `loose`. Line endings need not match: the new text gets the
 * file's, and the rest keeps its own. Gives the line of the first change.
 */
export function replaceText(
  text: string,
  { old, replacement, all }: { old: string; replacement: string; all: boolean },
): { text: string; count: number; line: number; loose: boolean } {
  const edit = { old: old.replaceAll("\r\n", "\n"), replacement: replacement.replaceAll("\r\n", "\n") };
  const plain = text.replaceAll("\r\n", "\n");
  const exact = choose(exactMatches(plain, edit), all);
  const matches = exact.length > 0 ? exact : choose(looseMatches(plain, edit), all);
  if (matches[0] === undefined) throw new Error(`old_text is not in the file. ${nearMiss(plain, edit)}`);
  if (matches.length > 1 && !all) {
    const lines = matches.map(({ start }) => lineAt(plain, start)).join(", ");
    throw new Error(
      `old_text is there more than once (lines ${lines}). Include more of its context, or set replace_all.`,
    );
  }

  let [inPlain, inText] = [0, 0];
  const advance = (to: number): number => {
    for (; inPlain < to; inPlain++) inText += text.startsWith("\r\n", inText) ? 2 : 1;
    return inText;
  };
  const ending = withEndingsOf(text, "\n");
  const pieces = matches.map(({ start, end, replacement }) => {
    const before = text.slice(inText, advance(start));
    advance(end);
    return before + replacement.replaceAll("\n", ending);
  });
  const changed = pieces.join("") + text.slice(inText);
  if (changed === text) throw new Error("That changes nothing: the file reads so already.");
  return { text: changed, count: matches.length, line: lineAt(plain, matches[0].start), loose: exact.length === 0 };
}
