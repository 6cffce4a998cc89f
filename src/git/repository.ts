import { join } from "node:path";
import { FridayError } from "../model/errors.ts";
import { exists, unlessMissing } from "../system/files.ts";
import { git, gitFields, type Place, runGit } from "./run.ts";

/** The main checkout of the repository that holds `folder`. A bare one has none, so each worktree stands for itself. */
export async function findRepository(folder: string): Promise<string> {
  const args = ["rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir", "--show-toplevel"];
  const { code, stdout, stderr } = await runGit(folder, args, { allow: "any" });
  const [own, shared, top] = stdout.toString().split("\n");
  if (code !== 0 || !top) {
    const remedy = "Name a git checkout, or run `git init` there and make a first commit.";
    throw new FridayError("invalid", `${folder} is not in a git repository that can be used (${stderr}). ${remedy}`);
  }
  if (own === shared) return Deno.realPathSync(top);
  const [first] = await listWorktrees(top);
  const main = first && !first.bare ? first.path : top;
  // For a submodule, the list gives its git folder in place of its checkout.
  return Deno.realPathSync(await git(main, ["rev-parse", "--show-toplevel"], { allow: "any" }) || top);
}

/** The `.git` folder that all of the repository's worktrees share. */
export async function sharedGitDir(repository: string): Promise<string> {
  const usual = join(repository, ".git");
  if (unlessMissing(() => Deno.lstatSync(usual))?.isDirectory) return usual;
  return await git(repository, ["rev-parse", "--path-format=absolute", "--git-common-dir"]);
}

interface ListedWorktree {
  path: string;
  branch: string | null;
  bare: boolean;
}

/** Every checkout of the repository, the main one first. */
export async function listWorktrees(repository: string): Promise<ListedWorktree[]> {
  const fields = await gitFields(repository, ["worktree", "list", "--porcelain", "-z"]);
  return fields.join("\0").split("\0\0").map((record) => {
    const lines = record.split("\0");
    const after = (start: string): string | undefined => lines.find((it) => it.startsWith(start))?.slice(start.length);
    return {
      path: after("worktree ") ?? "",
      branch: after("branch refs/heads/") ?? null,
      bare: lines.includes("bare"),
    };
  });
}

/** The commit at the head of the local branch, or null if there is no such branch. */
export async function branchTip(repository: string, branch: string): Promise<string | null> {
  // Unlike rev-parse, show-ref takes `main~1` for a name and not for an expression.
  return await git(repository, ["show-ref", "--verify", "--hash", `refs/heads/${branch}`], { allow: "any" }) || null;
}

/** Where new work starts: `branch`, or else what the user has checked out. */
export async function resolveBase(
  repository: string,
  branch?: string,
): Promise<{ branch: string | null; commit: string }> {
  if (!exists(repository)) {
    const remedy = "If it has moved, run `friday-dev project create --name NAME` in its new place.";
    throw new FridayError("not_found", `The repository ${repository} is gone. ${remedy}`);
  }
  if (branch !== undefined) {
    const commit = await branchTip(repository, branch);
    if (commit !== null) return { branch, commit };
    const remedy = `Create it (for a remote one: git branch ${branch} origin/${branch}), or name another.`;
    throw new FridayError("not_found", `${repository} has no local branch "${branch}". ${remedy}`);
  }
  const args = ["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"];
  const { code, stdout, stderr } = await runGit(repository, args, { allow: "any" });
  const [commit = "", name = ""] = stdout.toString().split("\n");
  if (code === 0) return { branch: name.startsWith("refs/heads/") ? name.slice("refs/heads/".length) : null, commit };
  // Only inside a repository does git echo the name that it could not resolve.
  if (commit === "HEAD") {
    throw new FridayError("conflict", `${repository} has no commits yet. Make a first commit, then try again.`);
  }
  throw new FridayError("unavailable", `Cannot read the git repository ${repository}: ${stderr}`);
}

/** `wanted`, or a name close to it that neither a branch nor `taken` stands in the way of. */
export async function freeBranchName(repository: string, wanted: string, taken: string[] = []): Promise<string> {
  const pattern = `refs/heads/${wanted.split("/")[0]}*`;
  const listed = await git(repository, ["for-each-ref", "--format=%(refname:lstrip=2)", pattern, `${pattern}/**`]);
  // Branches are files, and some file systems ignore case.
  const names = [...listed.split("\n"), ...taken].map((name) => name.toLowerCase());
  // A branch `friday` rules out every `friday/…`.
  const stem = names.some((name) => wanted.toLowerCase().startsWith(`${name}/`)) ? wanted.replaceAll("/", "-") : wanted;
  for (let count = 1;; count++) {
    const candidate = count === 1 ? stem : `${stem}-${count}`;
    if (!names.some((name) => `${name}/`.startsWith(`${candidate.toLowerCase()}/`))) return candidate;
  }
}

/** Makes the branch `name` at `commit`. Refuses a name that is taken or that git does not allow. */
export async function createBranch(repository: string, name: string, commit: string): Promise<void> {
  const { code, stderr } = await runGit(repository, ["branch", "--no-track", "--", name, commit], { allow: "any" });
  if (code !== 0) throw new FridayError("invalid", `Cannot create the branch "${name}": ${stderr}. Name another.`);
}

/** Whether `commit` is in the history of `head`. */
export async function contains(at: Place | string, head: string, commit: string): Promise<boolean> {
  return (await runGit(at, ["merge-base", "--is-ancestor", commit, head], { allow: [1] })).code === 0;
}

/** Some commits, new and old, by which the history of what is checked out can be known again. */
export async function findLandmarks(repository: string): Promise<string[]> {
  const listed = await git(repository, ["rev-list", "--first-parent", "--max-count=1000", "HEAD", "--"], {
    allow: "any",
  });
  const commits = listed.split("\n").filter(Boolean);
  return commits.filter((_, at) => [0, 10, 100, commits.length - 1].includes(at));
}

/** Those of `commits` that the repository has. */
export async function knownCommits(at: Place | string, commits: string[]): Promise<string[]> {
  if (commits.length === 0) return [];
  const found = await git(at, ["cat-file", "--batch-check=%(objecttype) %(objectname)"], { stdin: commits.join("\n") });
  return found.split("\n").filter((line) => line.startsWith("commit ")).map((line) => line.slice("commit ".length));
}

/** Whether the repository has any of `landmarks`. With none to go by, it is taken to. */
export async function sharesHistory(repository: string, landmarks: string[]): Promise<boolean> {
  return landmarks.length === 0 || (await knownCommits(repository, landmarks)).length > 0;
}
