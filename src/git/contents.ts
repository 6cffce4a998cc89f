/** What some work would add to a repository, and whether it should: its size, and any secrets in it. */
import { Buffer } from "node:buffer";
import { LIMITS } from "../model/limits.ts";
import type { SecretPlace } from "../model/run.ts";
import { nameFiles } from "./names.ts";
import { git, runGit } from "./run.ts";

export interface AddedFile {
  blob: string;
  path: string;
  bytes: number;
}

const BATCH_BYTES = 16 * 1024 * 1024;

/** The file contents that `head` has and none of `known` has. Give trees, or commits to cover their history too. */
export async function addedFiles(repository: string, head: string, known: string[]): Promise<AddedFile[]> {
  const objects = await git(repository, ["rev-list", "--objects", head, "--not", ...known, "--"]);
  if (objects === "") return [];
  const format = "--batch-check=%(objecttype) %(objectname) %(objectsize) %(rest)";
  const listed = await git(repository, ["cat-file", format], { stdin: `${objects}\n` });
  return [...listed.matchAll(/^blob (\w+) (\d+) (.*)$/gm)].map(([, blob = "", bytes, path = ""]) => {
    return { blob, path, bytes: Number(bytes) };
  });
}

function megabytes(bytes: number): string {
  return `${Math.ceil(bytes / 2 ** 20)} MB`;
}

/** Says how `files` pass a limit of a merge, or null if they do not. */
export function sizeProblem(files: AddedFile[]): string | null {
  const large = files.filter(({ bytes }) => bytes > LIMITS.mergeFileBytes);
  if (large.length > 0) {
    const named = nameFiles(large.map(({ path, bytes }) => `${path} (${megabytes(bytes)})`));
    return `The work has files over the limit of ${megabytes(LIMITS.mergeFileBytes)}: ${named}.`;
  }
  const total = files.reduce((sum, { bytes }) => sum + bytes, 0);
  if (total <= LIMITS.mergeBytes && files.length <= LIMITS.mergeFiles) return null;
  return `The work adds ${megabytes(total)} in ${files.length} files, and the limits are ` +
    `${megabytes(LIMITS.mergeBytes)} and ${LIMITS.mergeFiles} files.`;
}

/** The contents of `files`, a few at a time. */
async function* readBlobs(repository: string, files: AddedFile[]): AsyncGenerator<[AddedFile, Buffer]> {
  for (let from = 0, to = 0; from < files.length; from = to) {
    for (let bytes = 0; to < files.length && bytes < BATCH_BYTES; to++) bytes += files[to]?.bytes ?? 0;
    const batch = files.slice(from, to);
    const { stdout } = await runGit(repository, ["cat-file", "--batch=-"], {
      stdin: batch.map(({ blob }) => `${blob}\n`).join(""),
    });
    let at = 0;
    for (const file of batch) {
      at += "-\n".length;
      yield [file, stdout.subarray(at, at += file.bytes)];
      at += "\n".length;
    }
  }
}

/** Where `files` hold any of `secrets` that the commit `base` did not hold before. Oversized files are not read. */
export async function findSecretsIn(
  repository: string,
  files: AddedFile[],
  { secrets, base }: { secrets: readonly string[]; base: string },
): Promise<(SecretPlace & { path: string })[]> {
  // Each line of a longer secret is a secret too, but for the first and last of a key file.
  const wanted = secrets.filter((secret) => !/\n|^-----.*-----$/.test(secret));
  const found = new Map<string, (SecretPlace & { path: string })[]>();
  const readable = wanted.length === 0 ? [] : files.filter(({ bytes }) => bytes <= LIMITS.mergeFileBytes);
  for await (const [{ blob, path }, contents] of readBlobs(repository, readable)) {
    for (const secret of wanted) {
      const start = contents.indexOf(secret);
      if (start < 0) continue;
      found.set(secret, [...found.get(secret) ?? [], { blob, path, start, length: Buffer.byteLength(secret) }]);
    }
  }
  for (const secret of found.keys()) {
    const args = ["grep", "--quiet", "--fixed-strings", "-f", "-", base, "--"];
    if ((await runGit(repository, args, { stdin: secret, allow: [1] })).code === 0) found.delete(secret);
  }
  return [...found.values()].flat();
}

/** The secrets at `places`, of those that git still has. */
export async function readSecrets(repository: string, places: SecretPlace[]): Promise<string[]> {
  const secrets: string[] = [];
  for (const { blob, start, length } of places) {
    const { stdout } = await runGit(repository, ["cat-file", "blob", blob], { allow: "any" });
    secrets.push(stdout.toString("utf8", start, start + length));
  }
  return secrets;
}
