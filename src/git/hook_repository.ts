import { basename, dirname, join } from "node:path";
import { makeFolder, removeAll, unlessMissing } from "../system/files.ts";
import type { Checkout } from "./checkout.ts";
import { sharedGitDir } from "./repository.ts";
import { git } from "./run.ts";

/** One of the user's hooks, as it is in their own checkout. */
export interface Hook {
  name: string;
  path: string;
  /** What it needs to read in order to start. */
  readable: string[];
}

/** Those of `names` that the user has. A relative `core.hooksPath` counts from `repository`. */
export async function findHooks(repository: string, names: string[]): Promise<Hook[]> {
  // Git's own answer would be the override that keeps hooks from running.
  const folder = await git({ cwd: repository, config: { "core.hooksPath": undefined } }, [
    ...["rev-parse", "--path-format=absolute", "--git-path", "hooks"],
  ]);
  // Husky keeps stubs in `.husky/_`, which call the scripts beside that folder.
  const scripts = basename(folder) === "_" ? dirname(folder) : folder;
  return names.map((name) => ({ name, path: join(folder, name) })).filter(({ path }) => {
    const found = unlessMissing(() => Deno.statSync(path));
    return found?.isFile && ((found.mode ?? 0o111) & 0o111) !== 0;
  }).map((hook) => ({ ...hook, readable: [scripts, Deno.realPathSync(hook.path)] }));
}

/**
 * Gives the files of `checkout` a throwaway repository at `folder`, which borrows the real one's objects. `branch` is
 * at `head` there, and the index is the checkout's. Hooks may stage and stash in it, and change nothing of the user's.
 */
export async function makeHookRepository(
  checkout: Checkout,
  { folder, branch, head }: { folder: string; branch: string; head: string },
): Promise<void> {
  const shared = await sharedGitDir(checkout.repository);
  const at = { cwd: checkout.cwd, env: { GIT_DIR: folder } };
  removeAll(folder);
  makeFolder(folder);
  const format = await git(checkout.repository, ["rev-parse", "--show-object-format"]);
  await git(folder, ["init", "--quiet", "--bare", "--template=", `--object-format=${format}`, "-b", branch]);
  Deno.writeTextFileSync(join(makeFolder(join(folder, "objects", "info")), "alternates"), `${shared}/objects\n`);
  Deno.copyFileSync(join(checkout.gitDir, "index"), join(folder, "index"));
  unlessMissing(() => Deno.copyFileSync(join(shared, "shallow"), join(folder, "shallow")));
  await git(at, ["update-ref", `refs/heads/${branch}`, head]);
  const { "user.name": name = "", "user.email": email = "" } = checkout.config ?? {};
  const settings = { "core.bare": "false", "user.name": name, "user.email": email, "include.path": `${shared}/config` };
  for (const [key, value] of Object.entries(settings)) await git(at, ["config", "--", key, value]);
  removeAll(join(checkout.cwd, ".git"));
  Deno.writeTextFileSync(join(checkout.cwd, ".git"), `gitdir: ${folder}\n`);
}
