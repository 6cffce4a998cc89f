import { join } from "node:path";
import { FridayError } from "../../model/errors.ts";
import { decodeText } from "../../system/decode.ts";
import { isWithin, realPath } from "../../system/paths.ts";
import { readPlainFile } from "./private_folder.ts";

const FILE_BYTES = 1024 * 1024;

/** Reads a file of the repository. A link counts only if it stays inside, since it could lead to a credential. */
export function readRepositoryFile(worktree: string, name: string): string {
  const path = realPath(join(worktree, name));
  if (path === undefined || !isWithin(path, realPath(worktree) ?? worktree)) return "";
  const bytes = readPlainFile(path, FILE_BYTES + 1);
  if (bytes.length <= FILE_BYTES) return decodeText(bytes).trim();
  throw new FridayError("invalid", `Cannot give an agent the repository's ${name}: it is over 1 MiB. Shorten it.`);
}

/** The names that one of the repository's dotenv files sets. It errs towards too many, since parsers differ. */
export function dotenvNames(worktree: string, name: string): string[] {
  const assignments = readRepositoryFile(worktree, name).matchAll(/(?<!\S)(\w+)\s*[=:]/g);
  return [...assignments].map(([, variable = ""]) => variable);
}
