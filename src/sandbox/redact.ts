import { join } from "node:path";
import { entriesOf, textOf } from "../system/paths.ts";

/** A setting whose name speaks of a credential, after any section header, and with its continuation lines. */
const SECRET_SETTING =
  /^([ \t]*\[[^\]\n]*\])?[^=\n[]*(?:_auth|token|pass|secret|key|header|helper|cookie)[^=\n]*=(?:\\\r?\n|[^\n])*/gim;
const URL_LOGIN = /(https?:\/\/)[^/\s"]+@/gi;

/** `text` without the user names and passwords of its URLs. */
export function withoutLogins(text: string): string {
  return text.replace(URL_LOGIN, "$1");
}

/** A file that a confined process sees with other contents. */
export interface Substitute {
  path: string;
  text: string;
  /** Whether the real file holds more than this. */
  redacted: boolean;
}

/** The INI-style settings at `path` without their credentials. Empty if there is no such file. */
export function withoutCredentials(path: string): Substitute[] {
  const original = textOf(path);
  if (original === undefined) return [];
  const text = withoutLogins(original.replace(SECRET_SETTING, "$1"));
  return [{ path, text, redacted: text !== original }];
}

/** The config files in a git folder, with those of its worktrees and submodules. */
export function gitConfigFiles(folder: string): string[] {
  const entries = entriesOf(folder);
  // A submodule's name may hold slashes, so a folder that has no HEAD only leads to others.
  if (!entries.includes(join(folder, "HEAD"))) return entries.flatMap(gitConfigFiles);
  return entries.flatMap((entry) => {
    const name = entry.slice(folder.length + 1);
    if (name === "config" || name === "config.worktree") return [entry];
    return name === "modules" || name === "worktrees" ? gitConfigFiles(entry) : [];
  });
}
