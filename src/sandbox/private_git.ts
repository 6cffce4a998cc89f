import { basename, join } from "node:path";
import { findGitDir } from "../git/checkout.ts";
import { exists, makeFolder, removeAll } from "../system/files.ts";
import { entriesOf, ifPossible, isWithin, realPath } from "../system/paths.ts";
import type { Confinement } from "./confinement.ts";
import type { Policy } from "./policy.ts";
import { ownedFolder, stateFolder } from "./state.ts";

/** Where the repository's own objects appear, since the private folder takes their place. */
const REAL_OBJECTS = "/run/friday-dev/objects";

/** Git's records of a worktree. Its config is not among them: that may hold a credential. */
const RECORD = /^(\w*HEAD|MERGE_\w+|commondir|gitdir|index|sharedindex\.\w+)$/;

function makeCopy(own: string, copy: string): void {
  const draft = `${copy}.draft`;
  removeAll(draft);
  Deno.writeTextFileSync(join(makeFolder(join(draft, "objects/info")), "alternates"), `${REAL_OBJECTS}\n`);
  makeFolder(join(draft, "objects/pack"));
  const records = makeFolder(join(draft, "records"));
  for (const path of entriesOf(own).filter((entry) => RECORD.test(basename(entry)))) {
    const [target, written] = [join(records, basename(path)), Deno.statSync(path).mtime ?? 0];
    Deno.copyFileSync(path, target);
    Deno.utimeSync(target, written, written); // A newer index would hide an edit made in the instant of the checkout.
  }
  Deno.renameSync(draft, copy);
}

/**
 * `policy` with throwaway copies in the places of a task's index and of the object folder, so that `git add` and
 * `restore` work. A run's processes share a copy until the real index changes. Once made, it is never read or written
 * from outside, and it lies where no process can swap it for a link.
 */
export function withPrivateGit(
  policy: Policy,
  { settings: { home }, autonomy, worktree, gitDir, temp }: Confinement,
): Policy {
  const shared = gitDir === null ? undefined : realPath(gitDir);
  if (autonomy !== "workspace-write" || shared === undefined || !isWithin(worktree, home.root)) return policy;
  const own = findGitDir(shared, worktree);
  const objects = realPath(join(shared, "objects"));
  const index = own === undefined ? undefined : ifPossible(() => Deno.statSync(join(own, "index")));
  if (own === undefined || objects === undefined || index === undefined) return policy;

  const copies = ownedFolder(join(stateFolder(home, worktree), "git"), temp);
  const copy = join(copies, `${index.ino}-${index.mtime?.getTime()}`);
  if (!exists(copy)) makeCopy(own, copy);

  const rules = new Map(policy.rules).set(own, "read").set(objects, "read").set(REAL_OBJECTS, "read");
  for (const path of entriesOf(own)) {
    const name = basename(path);
    if (RECORD.test(name)) rules.delete(path);
    else if (/^(info|modules|config\.worktree)$/.test(name) && !rules.has(path)) rules.set(path, "read");
  }
  const standIns: Policy["standIns"] = new Map([
    [own, { source: join(copy, "records"), writable: true }],
    [objects, { source: join(copy, "objects"), writable: true }],
    [REAL_OBJECTS, { source: objects, writable: false }],
  ]);
  return { ...policy, rules, standIns };
}
