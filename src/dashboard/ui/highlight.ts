import { decodeHTML } from "entities/decode";
import hljs from "highlight.js/lib/common";

/** A stretch of one line, and the class that colours it. */
export interface Span {
  text: string;
  kind?: string;
}

/** Some grammars take quadratic time on long texts and long lines. */
const MOST_CHARACTERS = 200_000;
const LONGEST_LINE = 2_000;

/** The spans of each of `lines`. `language` is a name or a file's extension; an unknown one colours nothing. */
export function highlight(lines: string[], language: string): Span[][] {
  const code = lines.join("\n");
  if (
    !hljs.getLanguage(language) || code.length > MOST_CHARACTERS || lines.some((line) => line.length > LONGEST_LINE)
  ) {
    return lines.map((text) => [{ text }]);
  }
  const spans: Span[][] = [[]];
  const open: string[] = [];
  // The library answers in HTML, which is read here so that none ever reaches the page.
  for (
    const [piece, kind] of hljs.highlight(code, { language }).value.matchAll(
      /<span class="([^"]*)">|<\/span>|\n|[^<\n]+/g,
    )
  ) {
    if (kind !== undefined) open.push(kind);
    else if (piece === "</span>") open.pop();
    else if (piece === "\n") spans.push([]);
    else spans.at(-1)?.push({ text: decodeHTML(piece), kind: open.at(-1) });
  }
  return spans;
}
