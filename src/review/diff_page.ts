import type { App } from "../app.ts";
import { type ChangedFile, type Range, sizeOf } from "../git/diff.ts";
import { openPatch } from "../git/patch.ts";
import type { Window } from "../lifecycle/views.ts";
import { FridayError } from "../model/errors.ts";
import { fit, readCursor } from "../model/paging.ts";
import type { DiffSize, Run } from "../model/run.ts";
import { workspaceOf } from "../store/runs.ts";
import { type Review, reviewOf } from "./range.ts";

/** One page of a diff. Both `files` and `patch` go on in later pages; the sizes cover all pages. */
export interface DiffPage extends Range, DiffSize, Pick<Review, "uncommitted" | "notice"> {
  run_id: number;
  branch: string;
  files: ChangedFile[];
  patch: string;
  next_cursor: string | null;
}

/** For a caller that sets no limit. */
const PAGE_BYTES = 4 * 1024 * 1024;
/** Of a page's size, what each listed file is allowed. The list so takes about a third. */
const BYTES_PER_FILE = 300;
const CURSOR = /^([0-9a-f]{40,64})([.+])([0-9a-f]{40,64})\.(.*)$/;

/** A cursor names both trees, so that pages fit together while the agent goes on working. */
async function resume(app: App, run: Run, cursor?: string, signal?: AbortSignal): Promise<[Review, ...number[]]> {
  if (cursor === undefined) return [await reviewOf(app, run, signal)];
  const [, base = "", mark, head = "", offsets = ""] = CURSOR.exec(cursor) ?? [];
  const { repository } = workspaceOf(app.store, run);
  return [{ repository, base, head, uncommitted: mark === "+" }, ...readCursor(offsets, 2)];
}

export async function diffPage(
  app: App,
  run: Run,
  { path, cursor, answerLimit, signal }: Window & { path?: string; signal?: AbortSignal },
): Promise<DiffPage> {
  const [{ repository, ...review }, listed = 0, offset = 0] = await resume(app, run, cursor, signal);
  using patch = await openPatch(repository, { range: review, path, home: app.home, signal });
  if (path !== undefined && patch.files.length === 0) {
    throw new FridayError("not_found", `Run ${run.id} changed nothing at ${path}. Leave path out to list its files.`);
  }
  const whole = { run_id: run.id, branch: run.branch, ...review, ...sizeOf(patch.files) };
  const trees = `${review.base}${review.uncommitted ? "+" : "."}${review.head}`;
  const page = (size: number): DiffPage => {
    const files = patch.files.slice(listed, listed + Math.ceil(size / BYTES_PER_FILE));
    const { text, end } = patch.read(offset, size);
    const more = end < patch.bytes || listed + files.length < patch.files.length;
    return { ...whole, files, patch: text, next_cursor: more ? `${trees}.${listed + files.length}:${end}` : null };
  };
  return fit(page, answerLimit ?? PAGE_BYTES, answerLimit);
}
