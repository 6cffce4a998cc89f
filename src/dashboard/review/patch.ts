import { parsePatch } from "diff";
import { printable } from "../../model/text.ts";
import { counted } from "../ui/words.ts";

/** A line of a diff. A `note` tells of lines left out or is a remark of git's, and is in neither version of the file. */
export interface Line {
  kind: "added" | "removed" | "context" | "note";
  text: string;
  old?: number;
  new?: number;
}

const HEADER = "\ndiff --git ";

/** The part of `patch` for each changed file, in order. */
export function sectionsOf(patch: string): string[] {
  const sections: string[] = [];
  let lastNames: string | undefined;
  for (const part of `\n${patch}`.split(HEADER).slice(1)) {
    const [names] = part.split("\n", 1);
    // A file that becomes a link, or the reverse, has two parts under the same names.
    sections.push(`${names === lastNames ? sections.pop() : ""}${HEADER}${part}`);
    lastNames = names;
  }
  return sections;
}

/** Control characters are spelled out, so that a line cannot look other than it is. */
export function linesOf(section: string): Line[] {
  const lines: Line[] = [];
  const hunks = parsePatch(section).flatMap((file) => file.hunks);
  // Carriage returns say nothing where every line has one.
  const allCrlf = hunks.every((hunk) => hunk.lines.every((line) => line.endsWith("\r") || line.startsWith("\\")));
  let before = 1;
  for (const { oldStart, newStart, lines: marked } of hunks) {
    if (oldStart > before) lines.push({ kind: "note", text: counted(oldStart - before, "unchanged line") });
    before = oldStart;
    let after = newStart;

    for (const line of marked) {
      const text = printable(line.slice(1).replace(/\r$/, allCrlf ? "" : "␍"));
      if (line.startsWith("+")) lines.push({ kind: "added", text, new: after++ });
      else if (line.startsWith("-")) lines.push({ kind: "removed", text, old: before++ });
      else if (line.startsWith("\\")) lines.push({ kind: "note", text: text.trim() });
      else lines.push({ kind: "context", text, old: before++, new: after++ });
    }
  }
  const [, from, to] = /\nold mode (\d+)\nnew mode (\d+)/.exec(section) ?? [];
  return from ? [{ kind: "note", text: `Mode changed from ${from} to ${to}` }, ...lines] : lines;
}
