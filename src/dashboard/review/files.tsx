import { ChevronRight } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ChangedFile } from "../../git/diff.ts";
import { printable } from "../../model/text.ts";
import { Size } from "../ui/marks.tsx";
import { Notice } from "../ui/states.tsx";
import { counted, nameOf } from "../ui/words.ts";
import type { Drafts } from "./comments.tsx";
import { Lines } from "./lines.tsx";
import type { Diff } from "./use_diff.ts";

const FIRST_FILES = 200;
/** A file starts folded if its patch is longer than the first, or would bring those unfolded past the second. */
const [FILE_CHARACTERS, PAGE_CHARACTERS] = [50_000, 150_000];

function File(
  { file, section, drafts, startOpen }: { file: ChangedFile; section?: string; drafts?: Drafts; startOpen: boolean },
): VNode {
  const [open, setOpen] = useState(startOpen);
  const body = (): VNode => {
    if (file.binary) return <div class="diff-note">This file is binary, or too large to compare.</div>;
    if (section === undefined) return <div class="diff-note">This file lies past what the page can show.</div>;
    return <Lines path={file.path} section={section} drafts={drafts} />;
  };
  return (
    <div class="file">
      <button type="button" class="file-head" aria-expanded={open} onClick={() => setOpen(!open)}>
        <ChevronRight class="chevron" />
        <span class="path">
          {printable(file.old_path === undefined ? file.path : `${file.old_path} → ${file.path}`)}
        </span>
        {file.status !== "modified" && <span class="chip">{nameOf(file.status)}</span>}
        <span class="push">{!file.binary && <Size of={file} />}</span>
      </button>
      {open && body()}
    </div>
  );
}

export function Files({ diff, drafts }: { diff: Diff; drafts?: Drafts }): VNode {
  const [count, setCount] = useState(FIRST_FILES);
  let room = PAGE_CHARACTERS;
  const files = diff.files.slice(0, count).map((file, at) => {
    const section = diff.sections[at];
    const size = section?.length ?? Infinity;
    const fits = size <= Math.min(room, FILE_CHARACTERS);
    if (fits) room -= size;
    const startOpen = fits || (drafts?.value.some(({ path }) => path === file.path) ?? false);
    return <File key={file.path} file={file} section={section} drafts={drafts} startOpen={startOpen} />;
  });
  return (
    <>
      <Notice text={diff.notice} />
      <Notice text={diff.next_cursor && "This diff is too long to show whole. `friday-dev diff` prints all of it."} />
      {files}
      {diff.files.length > count && (
        <button type="button" onClick={() => setCount(2 * count)}>
          Show {counted(Math.min(count, diff.files.length - count), "more file")}
        </button>
      )}
    </>
  );
}
