import { diffWordsWithSpace } from "diff";
import type { Span } from "../ui/highlight.ts";
import type { Line } from "./patch.ts";

/** Lines that differ in more words than this are rewritten, not edited, and marks would only clutter them. */
const MOST_EDITS = 16;
const LONGEST_LINE = 500;

/** Each removed line with the added one that takes its place, where as many come as go. */
function replacements(lines: Line[]): [Line, Line][] {
  const kinds = lines.map(({ kind }) => kind === "removed" ? "-" : kind === "added" ? "+" : " ").join("");
  return [...kinds.matchAll(/(-+)(\+*)/g)].flatMap(({ index, 1: gone = "", 2: come = "" }) => {
    if (gone.length !== come.length) return [];
    return lines.slice(index, index + gone.length).map((
      line,
      at,
    ): [Line, Line] => [line, lines[index + gone.length + at] ?? line]);
  });
}

/** `spans` cut where `words` begin and end, with the words that differ marked. */
function mark(spans: Span[], words: { value: string; added: boolean; removed: boolean }[]): Span[] {
  const differs = words.flatMap(({ value, added, removed }) => Array<boolean>(value.length).fill(added || removed));
  const marked: Span[] = [];
  let offset = 0;
  for (const { text, kind = "" } of spans) {
    for (let start = 0, end = 1; end <= text.length; end++) {
      if (end < text.length && differs[offset + end] === differs[offset + start]) continue;
      marked.push({ text: text.slice(start, end), kind: differs[offset + start] ? `${kind} differs` : kind });
      start = end;
    }
    offset += text.length;
  }
  return marked;
}

/** Marks in `spans` the words in which each edited line differs from its other version. */
export function emphasise(lines: Line[], spans: Map<Line, Span[]>): void {
  for (const [before, after] of replacements(lines)) {
    if (before.text.length + after.text.length > 2 * LONGEST_LINE) continue;
    const words = diffWordsWithSpace(before.text, after.text, { maxEditLength: MOST_EDITS });
    if (!words) continue;
    spans.set(before, mark(spans.get(before) ?? [], words.filter(({ added }) => !added)));
    spans.set(after, mark(spans.get(after) ?? [], words.filter(({ removed }) => !removed)));
  }
}
