import { git, type Place } from "./run.ts";

export interface NewCommit {
  tree: string;
  parents: string[];
  message: string;
}

/** The author of friday-dev's own commits, where git has none. */
export const NOBODY = { "user.name": "friday-dev", "user.email": "friday-dev@localhost" };

/** Makes a commit, and moves no branch. */
export function writeCommit(at: Place, { tree, parents, message }: NewCommit, sign = false): Promise<string> {
  const args = ["commit-tree", sign ? "--gpg-sign" : "--no-gpg-sign", ...parents.flatMap((it) => ["-p", it]), tree];
  return git(at, args, { stdin: `${message.replaceAll("\0", "").trim()}\n` });
}

/** A commit that serves one step of a merge, and that no branch will hold. */
export function passingCommit(at: Place, tree: string, parents: string[]): Promise<string> {
  return writeCommit({ ...at, config: NOBODY }, { tree, parents, message: "Trial merge" });
}

/** Makes a commit as the user would: under their name, and signed if they sign. */
export async function commitAsUser(at: Place, commit: NewCommit): Promise<string> {
  const signs = await git(at, ["config", "--type=bool", "commit.gpgSign"], { allow: [1] }) === "true";
  return await writeCommit(at, commit, signs);
}
