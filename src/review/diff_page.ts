import type { App } from "../app.ts";
import { type ChangedFile, type Range, sizeOf } from "../git/diff.ts";
import { openPatch } from "../git/patch.ts";
import type { Window } from "../lifecycle/views.ts";
import { FridayError } from "../model/errors.ts";
import { fit, readCursor } from "../model/paging.ts";
import type { DiffSize } from "../model/run.ts";
import type { StoredRun } from "../store/runs.ts";
import { workspaceOf } from "../store/workspaces.ts";
import { learnSecrets, type Review, reviewOf } from "./range.ts";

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
async function resume(app: App, run: StoredRun, cursor?: string, signal?: AbortSignal): Promise<[Review, ...number[]]> {
  if (cursor === undefined) return [await reviewOf(app, run, signal)];
  const [, base = "", mark, head = "", offsets = ""] = CURSOR.exec(cursor) ?? [];
  const workspace = workspaceOf(app.store, run);
  const { repository } = workspace;
  await learnSecrets(app, workspace);
  return [{ repository, base, head, uncommitted: mark === "+" }, ...readCursor(offsets, 2)];
}

/** With `output`, the whole patch goes there as git wrote it, binary files included, and the page has none of it. */
export async function diffPage(
  app: App,
  run: StoredRun,
  { path, cursor, answerLimit, signal, output }: Window & {
    path?: string;
    signal?: AbortSignal;
    output?(bytes: Uint8Array): void;
  },
): Promise<DiffPage> {
  const [{ repository, ...review }, listed = 0, offset = 0] = await resume(app, run, cursor, signal);
  using patch = await openPatch(repository, {
    range: review,
    path,
    exact: output !== undefined,
    home: app.home,
    signal,
  });
  if (path !== undefined && patch.files.length === 0) {
    throw new FridayError("not_found", `Run ${run.id} changed nothing at ${path}. Leave path out to list its files.`);
  }
  const whole = { run_id: run.id, branch: run.branch, ...review, ...sizeOf(patch.files) };
  if (output) {
    for await (const bytes of (await Deno.open(patch.path)).readable) output(bytes);
    return { ...whole, files: patch.files, patch: "", next_cursor: null };
  }
  const trees = `${review.base}${review.uncommitted ? "+" : "."}${review.head}`;
  const page = (size: number): DiffPage => {
    const files = patch.files.slice(listed, listed + Math.ceil(size / BYTES_PER_FILE));
    const { text, end } = patch.read(offset, size);
    const more = end < patch.bytes || listed + files.length < patch.files.length;
    return { ...whole, files, patch: text, next_cursor: more ? `${trees}.${listed + files.length}:${end}` : null };
  };
  return fit(page, answerLimit ?? PAGE_BYTES, answerLimit);
}
