import { splitLines, withEndingsOf } from "./text_file.ts";

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

/** Points the model at what it most likely meant. */
function nearMiss(text: string, wanted: string): string {
  const first = splitLines(wanted).map((line) => line.trim()).find(Boolean);
  const lines = splitLines(text);
  const at = first === undefined ? -1 : lines.findIndex((line) => line.includes(first));
  if (at < 0) return "Read the file again and copy the text exactly.";
  return `From line ${at + 1} the file has:\n${lines.slice(at, at + splitLines(wanted).length + 1).join("\n")}`;
}

/**
 * Replaces the one place where `old` stands in `text`, or with `all` every place. Line endings need not match: the
 * new text gets the file's, and the rest keeps its own. Gives the line of the first change.
 */
export function replaceText(
  text: string,
  { old, replacement, all }: { old: string; replacement: string; all: boolean },
): { text: string; count: number; line: number } {
  const wanted = old.replaceAll("\r\n", "\n");
  const plain = text.replaceAll("\r\n", "\n");
  const starts: number[] = [];
  // Matches that overlap are ambiguous too.
  for (let at = plain.indexOf(wanted); at >= 0; at = plain.indexOf(wanted, at + (all ? wanted.length : 1))) {
    if (starts.push(at) === 5 && !all) break;
  }
  if (starts[0] === undefined) throw new Error(`old_text is not in the file. ${nearMiss(plain, wanted)}`);
  if (starts.length > 1 && !all) {
    const lines = starts.map((at) => lineAt(plain, at)).join(", ");
    throw new Error(
      `old_text is there more than once (lines ${lines}). Include more of its context, or set replace_all.`,
    );
  }

  let [inPlain, inText] = [0, 0];
  const advance = (to: number): number => {
    for (; inPlain < to; inPlain++) inText += text.startsWith("\r\n", inText) ? 2 : 1;
    return inText;
  };
  const kept = starts.map((start) => {
    const before = text.slice(inText, advance(start));
    advance(start + wanted.length);
    return before;
  });
  return {
    text: [...kept, text.slice(inText)].join(withEndingsOf(text, replacement)),
    count: starts.length,
    line: lineAt(plain, starts[0]),
  };
}
