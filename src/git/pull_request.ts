import { FridayError } from "../model/errors.ts";
import { clip } from "../model/text.ts";
import { runCommand } from "../system/command.ts";
import { git, gitEnvironment, type Place } from "./run.ts";

export interface PullRequest {
  branch: string;
  base: string;
  title: string;
  body: string;
}

/** The remote that git would push a new branch of `base` to. */
export async function pushRemote(repository: string, base: string): Promise<{ name: string; url: string }> {
  const remotes = (await git(repository, ["remote"])).split("\n").filter(Boolean);
  const setting = (key: string): Promise<string> => git(repository, ["config", key], { allow: [1] });
  const preferred = [await setting("remote.pushDefault"), await setting(`branch.${base}.remote`), "origin"];
  const name = preferred.find((it) => remotes.includes(it)) ?? (remotes.length === 1 ? remotes[0] : undefined);
  if (name !== undefined) return { name, url: await git(repository, ["remote", "get-url", "--", name]) };
  const remedy = "Add one with `git remote add origin URL`, or merge with the method squash or merge.";
  throw new FridayError("conflict", `${repository} has no remote to push to. ${remedy}`);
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
