import { dirname, join, posix } from "node:path";
import { exists, readRecord, replaceFile, unlessMissing } from "../system/files.ts";
import type { Checkout } from "./checkout.ts";
import { gitFields } from "./run.ts";

const RECORD = "friday-copies";

/** The files that were copied into the checkout. They stay out of commits even if the setting changes. */
export function copiedFiles({ gitDir }: Checkout): string[] {
  return readRecord(join(gitDir, RECORD))?.split("\0").filter(Boolean) ?? [];
}

/** An entry of `copy` as git would print its path. */
export function normalEntry(entry: string): string {
  return posix.normalize(entry.replaceAll("\\", "/"));
}

/** Makes the folders above `file`. False if a link or a file is in the way: a link could lead anywhere. */
function makeParents(root: string, file: string): boolean {
  const parent = dirname(file);
  if (parent === ".") return true;
  if (!makeParents(root, parent)) return false;
  if (!exists(join(root, parent))) Deno.mkdirSync(join(root, parent));
  return Deno.lstatSync(join(root, parent)).isDirectory;
}

/** Copies the user's untracked files that `entries` name (files, folders or globs), and says what it could not. */
export async function copyFiles(checkout: Checkout, entries: string[]): Promise<string[]> {
  const { repository, cwd, gitDir } = checkout;
  const notices: string[] = [];
  const wanted = new Set<string>();
  for (const entry of entries) {
    const path = normalEntry(entry);
    const args = ["ls-files", "-z", "--others", "--", `:(glob)${path}`];
    const inside = !/^(\/|~|\.\.(\/|$))/.test(path);
    const found = inside ? await gitFields(repository, args) : [];
    const files = found.filter((file) => unlessMissing(() => Deno.statSync(join(repository, file)))?.isFile);
    if (files.length === 0) {
      notices.push(`Nothing was copied for "${entry}": it names no untracked file in the project.`);
    }
    for (const file of files) if (!exists(join(cwd, file))) wanted.add(file);
  }
  if (wanted.size === 0) return notices;

  replaceFile(join(gitDir, RECORD), [...new Set([...copiedFiles(checkout), ...wanted])].join("\0"));
  for (const file of wanted) {
    if (makeParents(cwd, file)) Deno.copyFileSync(join(repository, file), join(cwd, file));
    else notices.push(`${file} was not copied: its folder in the worktree is a link or a file.`);
  }
  return notices;
}
