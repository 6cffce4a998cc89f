import { Trash2 } from "lucide-preact";
import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { RunSummary } from "../../lifecycle/views.ts";
import type { Comment } from "../../review/comments.ts";
import { type Stored, stored } from "../stored.ts";
import { IconButton } from "../ui/buttons.tsx";

/** A comment that has not been sent. It stands under the last line of its range. */
export interface Draft extends Required<Comment> {
  id: number;
}

export type Drafts = Stored<Draft[]>;

/** The draft that has just been begun or widened, whose box takes the focus. */
let begun: number | undefined;

export function draftsOf(run: RunSummary): Drafts {
  return stored<Draft[]>(`draft/comments/${run.id}/${run.created_at}`, []);
}

/** Opens a comment on one line, or with `widen` stretches the latest comment on that side of the file to reach it. */
export function beginComment(drafts: Drafts, place: Pick<Draft, "path" | "side" | "line">, widen: boolean): void {
  const last = widen
    ? drafts.value.findLast(({ path, side }) => path === place.path && side === place.side)
    : undefined;
  const draft = last
    ? { ...last, line: Math.min(last.line, place.line), end_line: Math.max(last.end_line, place.line) }
    : { ...place, end_line: place.line, text: "", id: Math.random() };
  begun = draft.id;
  drafts.set([...drafts.value.filter(({ id, text }) => id !== draft.id && text.trim()), draft]);
}

export function CommentBox({ draft, drafts }: { draft: Draft; drafts: Drafts }): VNode {
  const { id, line, end_line, side } = draft;
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (begun !== id) return;
    begun = undefined;
    box.current?.focus();
  });
  const label = `Comment on ${side === "old" ? "old " : ""}${
    line === end_line ? `line ${line}` : `lines ${line}–${end_line}`
  }`;
  const leave = (): void => box.current?.closest(".diff-row")?.querySelector("button")?.focus();
  const remove = (): void => {
    leave();
    drafts.set(drafts.value.filter((other) => other.id !== id));
  };
  return (
    <div class="comment">
      <p class="line">
        <span class="caption grow">{label}</span>
        <IconButton icon={Trash2} label="Delete comment" onClick={remove} />
      </p>
      <textarea
        ref={box}
        rows={2}
        aria-label={label}
        placeholder="What should change? It goes to the agent when you send the review."
        value={draft.text}
        onInput={({ currentTarget: { value: text } }) =>
          drafts.set(drafts.value.map((it) => it.id === id ? { ...it, text } : it))}
        onKeyDown={({ key }) => key === "Escape" && (draft.text.trim() ? leave() : remove())}
      />
    </div>
  );
}
