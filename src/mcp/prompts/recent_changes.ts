import { DIFF_CONFIG } from "../../git/diff.ts";
import { git, type Place } from "../../git/run.ts";

const PATCH_LENGTH = 32_000;
const PLAIN = ["--patch", "--no-color", "--no-ext-diff", "--no-textconv"];

export interface RecentChanges {
  /** What the patch is of. */
  subject: string;
  patch: string;
  /** Whether it goes on. */
  cut: boolean;
  untracked: string;
}

async function readPatch(at: Place, args: string[]): Promise<Pick<RecentChanges, "patch" | "cut">> {
  const patch = await git(at, args);
  const cut = patch.length > PATCH_LENGTH;
  // A cut inside a line could leave half a secret, which the masker would not know.
  return { patch: cut ? patch.slice(0, patch.lastIndexOf("\n", PATCH_LENGTH)) : patch, cut };
}

/** What a checkout has not committed yet, else its last commit. */
export async function recentChanges(repository: string, signal?: AbortSignal): Promise<RecentChanges> {
  const at = { cwd: repository, config: DIFF_CONFIG, signal };
  const untracked = await git(at, [
    "ls-files",
    "--others",
    "--exclude-standard",
    "--directory",
    "--no-empty-directory",
  ]);
  const head = await git(at, ["rev-parse", "--quiet", "--verify", "--short", "HEAD"], { allow: [1] });
  const open = await readPatch(at, ["diff", ...PLAIN, head ? "HEAD" : "--cached", "--"]);
  if (open.patch || !head) return { subject: "the uncommitted changes", ...open, untracked };
  const last = await readPatch(at, [
    "log",
    "-1",
    "-m",
    "--first-parent",
    "--no-show-signature",
    ...PLAIN,
    "HEAD",
    "--",
  ]);
  return { subject: `the last commit, ${head},`, ...last, untracked };
}
