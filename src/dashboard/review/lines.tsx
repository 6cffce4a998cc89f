import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { Spans } from "../ui/code.tsx";
import { highlight, type Span } from "../ui/highlight.ts";
import { counted } from "../ui/words.ts";
import { beginComment, CommentBox, type Drafts } from "./comments.tsx";
import { emphasise } from "./emphasis.ts";
import { type Line, linesOf } from "./patch.ts";

const FIRST_LINES = 1_000;
const SIGNS = { added: "+", removed: "−", context: "", note: "" };

/** Each version of the file is coloured as a whole, so that comments and strings carry over lines. */
function colour(lines: Line[], path: string): Map<Line, Span[]> {
  const language = path.split(/[./]/).at(-1) ?? "";
  const spans = new Map<Line, Span[]>();
  for (const side of ["old", "new"] as const) {
    const version = lines.filter((line) => line[side] !== undefined);
    const coloured = highlight(version.map(({ text }) => text), language);
    version.forEach((line, at) => spans.set(line, coloured[at] ?? []));
  }
  emphasise(lines, spans);
  return spans;
}

/** A file is one stop for Tab. The arrows move within it. */
function steer(event: KeyboardEvent): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const gutters = [...(event.currentTarget as Element).querySelectorAll<HTMLElement>("button.gutter")];
  const at = gutters.indexOf(event.target as HTMLElement);
  if (step === undefined || at < 0) return;
  event.preventDefault();
  gutters[at + step]?.focus();
}

/** One file's changed lines. With `drafts`, they can be commented on. */
export function Lines({ path, section, drafts }: { path: string; section: string; drafts?: Drafts }): VNode {
  const [count, setCount] = useState(FIRST_LINES);
  const all = useMemo(() => linesOf(section), [section]);
  const [lines, code] = useMemo(() => {
    const lines = all.slice(0, count);
    const spans = colour(lines, path);
    return [lines, lines.map((line, at) => <Spans key={at} spans={spans.get(line) ?? []} />)];
  }, [all, count]);
  const here = drafts?.value.filter((draft) => draft.path === path) ?? [];
  const first = lines.find(({ kind }) => kind !== "note");
  const row = (line: Line, at: number): VNode => {
    if (line.kind === "note") return <div key={at} class="diff-note">{line.text}</div>;
    const side = line.kind === "removed" ? "old" : "new";
    const number = line[side] ?? 0;
    const covering = here.filter((draft) => draft.side === side && draft.line <= number && number <= draft.end_line);
    const numbers = (
      <>
        <span data-number={line.old} />
        <span data-number={line.new} />
      </>
    );
    return (
      <div key={at} class={`diff-row ${line.kind} ${covering.length > 0 ? "marked" : ""}`}>
        {drafts
          ? (
            <button
              type="button"
              class="gutter"
              tabIndex={line === first ? 0 : -1}
              aria-label={`Add a comment on ${side === "old" ? "old " : ""}line ${number}`}
              onClick={({ shiftKey }) => beginComment(drafts, { path, side, line: number }, shiftKey)}
            >
              {numbers}
            </button>
          )
          : <span class="gutter">{numbers}</span>}
        <span class="sign">{SIGNS[line.kind]}</span>
        <span class="source">{code[at]}</span>
        {drafts &&
          covering.filter((draft) => draft.end_line === number).map((draft) => (
            <CommentBox key={draft.id} draft={draft} drafts={drafts} />
          ))}
      </div>
    );
  };
  return (
    <div class="diff" onKeyDown={steer}>
      {all.length === 0 ? <div class="diff-note">No lines changed.</div> : lines.map(row)}
      {all.length > count && (
        <button type="button" class="more" onClick={() => setCount(2 * count)}>
          Show {counted(Math.min(count, all.length - count), "more line")}
        </button>
      )}
    </div>
  );
}
