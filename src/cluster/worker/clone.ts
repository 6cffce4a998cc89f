import { Buffer } from "node:buffer";
import { dirname, join, sep } from "node:path";
import { readBundle } from "../../git/bundle.ts";
import { git, gitFields } from "../../git/run.ts";
import { FridayError } from "../../model/errors.ts";
import { exists, makeFolder, removeAll, replaceFile } from "../../system/files.ts";
import { lockFile } from "../../system/lock.ts";
import { discard, download, transitFile } from "../objects.ts";
import type { Briefing, Order } from "../protocol.ts";
import { persist } from "./persist.ts";
import type { Worker } from "./worker.ts";

/** Keeps the history that is likely to be needed next, whatever branches come and go. */
const BASE = "refs/friday-dev/base";
const HAVES = 200;

/** The worker's repository for a project. It has no checkout: its folder holds only the `copy` files. */
export function clonePath({ root }: Worker, { project }: Pick<Order, "project">): string {
  return join(root, "clones", project);
}

/** Waits until no other run is changing the clone. */
export function lockClone(clone: string, signal?: AbortSignal): Promise<Disposable> {
  return lockFile(`${clone}.lock`, { signal });
}

/** The heads of the histories that the clone has whole, the latest first. */
export async function listHaves(clone: string): Promise<string[]> {
  if (!exists(join(clone, ".git", "HEAD"))) return [];
  const args = ["for-each-ref", `--count=${HAVES}`, "--sort=-committerdate", "--format=%(objectname)"];
  return [...new Set((await git(clone, args)).split("\n").filter(Boolean))];
}

/** Makes the clone's folder hold `files` and no others. */
async function placeFiles(clone: string, files: Briefing["files"]): Promise<void> {
  if (files.length === 0 && [...Deno.readDirSync(clone)].length === 1) return;
  const wanted = new Set(files.map(({ path }) => path));
  for (const path of await gitFields(clone, ["ls-files", "-z", "--others"])) {
    if (!wanted.has(path)) removeAll(join(clone, path));
  }
  for (const { path, mode, base64 } of files) {
    const target = join(clone, path);
    if (!target.startsWith(clone + sep) || /(^|[/\\])\.git([/\\]|$)/i.test(path)) {
      throw new FridayError("denied", `The hub sent a file for ${path}, which is outside the project.`);
    }
    // Another run may be copying it just now.
    const draft = join(clone, ".git", "friday-incoming");
    removeAll(draft);
    Deno.writeFileSync(draft, Buffer.from(base64, "base64"), { mode: mode & 0o777 });
    makeFolder(dirname(target));
    Deno.renameSync(draft, target);
  }
}

/** Gives the clone the commits and files of `briefing`. The caller holds its lock. */
export async function fillClone(
  worker: Worker,
  clone: string,
  { briefing, signal }: { briefing: Briefing; signal: AbortSignal },
): Promise<void> {
  const { app, link } = worker;
  const { job, tip, bundle, shallow, files } = briefing;
  if (!exists(join(clone, ".git", "HEAD"))) {
    const format = `--object-format=${tip.length === 64 ? "sha256" : "sha1"}`;
    await git(makeFolder(clone), ["init", "--quiet", "--template=", "--initial-branch=friday-dev-unused", format]);
  }
  if (shallow !== null) replaceFile(join(clone, ".git", "shallow"), `${shallow}\n`);
  if (bundle !== null) {
    using file = transitFile(app.home);
    await persist(worker, () => download(link, bundle, { path: file.path, signal }), signal);
    await readBundle(clone, file.path);
    await git(clone, ["update-ref", BASE, job.workspace.merging ?? job.workspace.base_commit]);
    await discard(link, bundle);
  }
  await placeFiles(clone, files);
}
