import { Buffer } from "node:buffer";
import { FridayError } from "../model/errors.ts";
import { clip } from "../model/text.ts";
import { git, gitEnvironment } from "./run.ts";

/** More than the list of refs and prerequisites at the start of any bundle that `writeBundle` makes. */
const HEADER_BYTES = 1024 * 1024;

/** Writes to `file` what a repository with the history of `haves` lacks of `wants`. False if it lacks nothing. */
export async function writeBundle(
  repository: string,
  { file, wants, haves }: { file: string; wants: string[]; haves: string[] },
): Promise<boolean> {
  const missing = [...new Set(wants)].filter((commit) => !haves.includes(commit));
  if (missing.length === 0) return false;
  const without = haves.map((commit) => `^${commit}`);
  const revisions = (tips: string[]): { stdin: string } => ({ stdin: [...tips, ...without, ""].join("\n") });
  if (await git(repository, ["rev-list", "-1", "--ignore-missing", "--stdin"], revisions(missing)) === "") return false;

  // A bundle can only be made of refs.
  const refs = missing.map(() => `refs/friday-dev/sending/${crypto.randomUUID()}`);
  const update = (lines: string[]): Promise<string> =>
    git(repository, ["update-ref", "--stdin"], { stdin: [...lines, ""].join("\n") });
  await update(refs.map((ref, at) => `create ${ref} ${missing[at]}`));
  try {
    await git(repository, ["bundle", "create", "--quiet", file, "--ignore-missing", "--stdin"], revisions(refs));
  } finally {
    await update(refs.map((ref) => `delete ${ref}`));
  }
  return true;
}

/** Adds the objects of a bundle from a trusted machine. It changes no ref. */
export async function readBundle(repository: string, file: string): Promise<void> {
  await git(repository, ["bundle", "unbundle", file]);
}

/**
 * Adds the objects of a bundle from anywhere, and changes no ref. Git checks each of them, which it does not for a
 * bundle as such, and so refuses a missing parent or a path like `.git/config`.
 */
export async function readUntrustedBundle(repository: string, file: string): Promise<void> {
  using bundle = Deno.openSync(file);
  const start = Buffer.alloc(HEADER_BYTES);
  bundle.readSync(start);
  bundle.seekSync(start.indexOf("\n\nPACK") + 2, Deno.SeekMode.Start);
  const child = new Deno.Command("git", {
    args: ["-C", repository, "unpack-objects", "-q", "--strict"],
    env: gitEnvironment(),
    clearEnv: true,
    stdin: "piped",
    stdout: "null",
    stderr: "piped",
  }).spawn();
  // Git stops reading at the first fault, and says what it was.
  const [{ success, stderr }] = await Promise.all([
    child.output(),
    bundle.readable.pipeTo(child.stdin).catch(() => {}),
  ]);
  if (success) return;
  throw new FridayError("invalid", `git refused the bundle: ${clip(new TextDecoder().decode(stderr).trim(), 2_000)}`);
}
