import { diffArrays } from "diff";

/** Characters that models write in their plain form. A file's stray byte is shown as U+FFFD. */
const LOOKALIKES: [RegExp, string][] = [
  [/[\u2018-\u201b]/g, "'"],
  [/[\u201c-\u201f]/g, '"'],
  [/[\u2010-\u2015\u2212]/g, "-"],
  [/[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g, " "],
  [/\p{Cs}/gu, "\ufffd"],
];
const TOKEN = /\s+|\w+|[^]/gu;

/** A place in a text, and what goes there. */
export interface Match {
  start: number;
  end: number;
  replacement: string;
}

/** `text` without what a loose match overlooks: lookalikes, blanks at the ends of lines, and the width of the rest. */
export function fold(text: string): string {
  return plain(text).replace(/[ \t]+/g, " ").replace(/(?<![^\n]) | (?![^\n])/g, "");
}

function plain(text: string): string {
  return LOOKALIKES.reduce((result, [fancy, character]) => result.replace(fancy, character), text);
}

function unindented(line = ""): string {
  return line.slice(indentOf(line).length);
}

function indentOf(line: string): string {
  return line.slice(0, plain(line).search(/[^ \t]|$/));
}

/** Where in `line` the character is that has `offset` in its folded form. */
function unfoldedOffset(line: string, offset: number): number {
  const text = plain(line);
  const isBlank = (at: number): boolean => text[at] === " " || text[at] === "\t";
  let at = 0;
  while (isBlank(at)) at++;
  for (let passed = 0; passed < offset; passed++) {
    if (!isBlank(at++)) continue;
    while (isBlank(at)) at++;
  }
  return at;
}

/**
 * Turns the model's indentation into the file's, given `pairs` of the two. Null if they nest differently, since the
 * model has then misread the code.
 */
function indenter(pairs: [string, string][]): ((indent: string) => string) | null {
  const known = new Map(pairs);
  const levels = [...known].sort(([a], [b]) => a.length - b.length);
  const nested = levels.every(([, file], at) => at === 0 || file.length > (levels[at - 1]?.[1].length ?? 0));
  if (!nested || pairs.some(([model, file]) => known.get(model) !== file)) return null;
  const [low, high] = [levels[0], levels.at(-1)];
  if (!low || !high || pairs.every(([model, file]) => model === file)) return (indent) => indent;
  const [modelBlank, fileBlank] = [high[0][0], high[1][0]];
  const scale = low !== high
    ? (high[1].length - low[1].length) / (high[0].length - low[0].length)
    : modelBlank && fileBlank && modelBlank !== fileBlank
    ? high[1].length / high[0].length
    : 1;
  return (indent) => {
    const exact = known.get(indent);
    if (exact !== undefined) return exact;
    // It is in the file's own manner already.
    if (modelBlank && indent !== "" && indent[0] !== modelBlank) return indent;
    const steps = indent.length - low[0].length;
    const byLevel = !modelBlank && fileBlank === "\t" && indent[0] === " " ? Math.ceil(steps / 4) : steps * scale;
    return (fileBlank ?? indent[0] ?? "").repeat(Math.max(0, Math.round(low[1].length + byLevel)));
  };
}

/** `line`, which the model made from `old`, with the quotes and blanks that `actual` has in the parts that it kept. */
function respell(line: string, { old, actual }: { old: string; actual: string }): string {
  const [tokens = [], before = [], real = []] = [line, old, actual].map((text) => text.trimEnd().match(TOKEN) ?? []);
  if (before.length !== real.length) return line;
  const spellings = Map.groupBy(real, (_, at) => before[at]);
  const uses = Map.groupBy(tokens, (token) => token);
  const pending = new Map([...spellings].map(([token, forms]) => [token, forms.values()]));
  const kept = tokens.map((token) => {
    const unchanged = uses.get(token)?.length === spellings.get(token)?.length;
    return (unchanged ? pending.get(token)?.next().value : undefined) ?? token;
  });
  return kept.join("") + line.slice(line.trimEnd().length);
}

/**
 * `replacement` as it should stand in the place of `actual`, which the model quoted as `old`. The lines that it left
 * alone stay as the file has them. `inLine` says that the first line begins after its indentation.
 */
function adapt(
  replacement: string,
  { old, actual, inLine }: { old: string; actual: string; inLine: boolean },
): string | null {
  const [before, real] = [old.split("\n"), actual.split("\n")];
  const indent = indenter(before.flatMap((line, at): [string, string][] => {
    return line.trim() === "" || (at === 0 && inLine) ? [] : [[indentOf(line), indentOf(real[at] ?? "")]];
  }));
  if (indent === null) return null;
  const lines: string[] = [];
  let [passed, replaced] = [0, 0];
  for (const { added, removed, count, value } of diffArrays(before, replacement.split("\n"))) {
    if (added) {
      for (const [index, line] of value.entries()) {
        const at = index < replaced ? passed - replaced + index : -1;
        const body = respell(unindented(line), { old: unindented(before[at]), actual: unindented(real[at]) });
        const asWritten = line === "" || (inLine && lines.length === 0);
        lines.push((asWritten ? indentOf(line) : indent(indentOf(line))) + body);
      }
    } else if (!removed) lines.push(...real.slice(passed, passed + count));
    passed += added ? 0 : count;
    replaced = removed ? count : 0;
  }
  return lines.join("\n");
}

/** The places where `text` differs from `old` only in lookalikes and blanks. Both have plain line feeds. */
export function* looseMatches(
  text: string,
  { old, replacement }: { old: string; replacement: string },
): Generator<Match> {
  const wanted = fold(old);
  if (wanted.trim() === "") return;
  const [folded, lines] = [fold(text), text.split("\n")];
  const cursor = { line: 0, folded: 0, text: 0 };
  /** The line that holds `offset` of the folded text, and its place there. It is asked for rising offsets. */
  const locate = (offset: number): { from: number; line: string; column: number } => {
    for (let end = folded.indexOf("\n", cursor.folded); end >= 0 && end < offset; end = folded.indexOf("\n", end + 1)) {
      cursor.text += (lines[cursor.line++]?.length ?? 0) + 1;
      cursor.folded = end + 1;
    }
    return { from: cursor.text, line: lines[cursor.line] ?? "", column: offset - cursor.folded };
  };
  const [blankBefore, blankAfter] = [/^[ \t]/.test(old), /[ \t]$/.test(old)];
  const height = old.split("\n").length;
  for (let at = folded.indexOf(wanted); at >= 0; at = folded.indexOf(wanted, at + 1)) {
    const [previous = "\n", next = "\n"] = [folded[at - 1], folded[at + wanted.length]];
    const [opens, closes] = [wanted.startsWith("\n"), wanted.endsWith("\n")];
    // A blank at either end of `old` says that no word goes on there.
    if ((blankBefore && !opens && previous.trim()) || (blankAfter && !closes && next.trim())) continue;
    const { from, line, column } = locate(at);
    const offset = opens ? line.length : unfoldedOffset(line, column);
    let start = from + offset;
    while (blankBefore && start > from && indentOf(text.charAt(start - 1)) !== "") start--;

    const spanned = lines.slice(cursor.line, cursor.line + height);
    const last = spanned.pop() ?? "";
    const lastFrom = spanned.reduce((sum, { length }) => sum + length + 1, from);
    const length = height === 1 ? column + wanted.length : wanted.length - wanted.lastIndexOf("\n") - 1;
    const stop = closes ? 0 : unfoldedOffset(last, length - 1) + 1;
    const end = lastFrom + stop + (blankAfter ? indentOf(last.slice(stop)).length : 0);
    const adapted = adapt(replacement, { old, actual: text.slice(start, end), inLine: start > from || opens });
    if (adapted !== null) yield { start, end, replacement: adapted };
  }
}
