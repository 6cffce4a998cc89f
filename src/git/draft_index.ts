import { join } from "node:path";
import { removeAll, unlessMissing } from "../system/files.ts";
import type { Checkout } from "./checkout.ts";

/** A checkout with a private copy of its index. Git takes no shared lock on it, so a kill leaves none behind. */
export interface Draft extends Checkout, Disposable {
  /** Makes the copy the checkout's index, in one step. */
  keep(): void;
}

export function draftIndex(checkout: Checkout): Draft {
  const index = join(checkout.gitDir, "index");
  const draft = join(checkout.gitDir, `friday-index-${crypto.randomUUID()}`);
  const written = unlessMissing(() => Deno.statSync(index))?.mtime;
  if (written) {
    Deno.copyFileSync(index, draft);
    // Git rereads files that are no older than the index. A newer copy would hide an edit made in the same instant.
    Deno.utimeSync(draft, written, written);
  }
  return {
    ...checkout,
    env: { ...checkout.env, GIT_INDEX_FILE: draft },
    keep: () => Deno.renameSync(draft, index),
    [Symbol.dispose]: () => removeAll(draft),
  };
}
