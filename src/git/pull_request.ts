import { FridayError } from "../model/errors.ts";
import { clip } from "../model/text.ts";
import { runCommand } from "../system/command.ts";
import { knownCommits } from "./repository.ts";
import { git, gitEnvironment, type Place } from "./run.ts";

export interface PullRequest {
  branch: string;
  base: string;
  title: string;
  body: string;
}

export interface Remote {
  name: string;
  /** Where pushes go. */
  url: string;
}

/** The remote that git would push a new branch of `base` to. */
export async function pushRemote(repository: string, base: string): Promise<Remote> {
  const remotes = (await git(repository, ["remote"])).split("\n").filter(Boolean);
  const setting = (key: string): Promise<string> => git(repository, ["config", key], { allow: [1] });
  const preferred = [await setting("remote.pushDefault"), await setting(`branch.${base}.remote`), "origin"];
  const name = preferred.find((it) => remotes.includes(it)) ?? (remotes.length === 1 ? remotes[0] : undefined);
  if (name !== undefined) return { name, url: await git(repository, ["remote", "get-url", "--push", "--", name]) };
  const remedy = "Add one with `git remote add origin URL`, or merge with the method squash or merge.";
  throw new FridayError("conflict", `${repository} has no remote to push to. ${remedy}`);
}

/** The heads of `base` that others have: on `remote` as it stands now, and on an upstream that it is a fork of. */
export async function publishedTips(at: Place, { name, url }: Remote, base: string): Promise<string[]> {
  const ref = `refs/heads/${base}`;
  const listed = await git(at, ["ls-remote", "--", url, ref]);
  const tip = listed.split("\n").find((line) => line.endsWith(`\t${ref}`))?.split("\t")[0];
  if (tip === undefined) {
    const remedy = `Push it with \`git push ${name} ${base}\`, or name another branch to merge into.`;
    throw new FridayError("conflict", `${name} has no branch ${base} to open a pull request against. ${remedy}`);
  }
  if ((await knownCommits(at, [tip])).length === 0) {
    await git(at, [
      "fetch",
      "--quiet",
      "--no-tags",
      "--no-write-fetch-head",
      "--no-recurse-submodules",
      "--",
      url,
      ref,
    ]);
  }
  const [from, upstream = ""] = (await git(at, ["for-each-ref", "--format=%(upstream:remotename) %(upstream)", ref]))
    .split(" ");
  return [tip, ...from === name || !upstream.startsWith("refs/remotes/") ? [] : await knownCommits(at, [upstream])];
}

async function gh({ cwd, signal, timeoutMs }: Place, args: string[], stdin = ""): Promise<[number | null, string]> {
  let output = "";
  const keep = (line: string): void => void (output = clip(`${output}${line}\n`, 6_000));
  const env = { ...gitEnvironment(), GH_PROMPT_DISABLED: "1", GH_NO_UPDATE_NOTIFIER: "1", NO_COLOR: "1" };
  const options = { stdin, signal, timeoutMs, onStdout: keep, onStderr: keep };
  const { code, timedOut } = await runCommand({ command: "gh", args, cwd, env }, options);
  return [code, timedOut ? `it ran out of time. ${output}` : output.trim()];
}

/** Refuses if GitHub's `gh` is not installed, before anything is pushed. */
export async function requireGh(at: Place): Promise<void> {
  await gh(at, ["--version"]);
}

/** Opens a pull request for a branch that is pushed, or finds the one that is open, and gives its address. */
export async function openPullRequest(at: Place, { branch, base, title, body }: PullRequest): Promise<string> {
  const args = ["pr", "create", `--head=${branch}`, `--base=${base}`, `--title=${title}`, "--body-file=-"];
  const [code, output] = await gh(at, args, body);
  const url = output.match(/^https?:\/\/\S+$/gm)?.at(-1);
  if (url !== undefined && (code === 0 || output.includes("already exists"))) return url;
  const remedy = "Put that right, then ask again.";
  throw new FridayError("unavailable", `${branch} is pushed, but gh opened no pull request: ${output}\n${remedy}`);
}
