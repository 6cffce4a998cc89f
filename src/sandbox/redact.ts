import { textOf } from "../system/paths.ts";

/** A setting whose name speaks of a credential, after any section header, and with its continuation lines. */
const SECRET_SETTING =
  /^([ \t]*\[[^\]\n]*\])?[^=\n[]*(?:_auth|token|pass|secret|key|header|helper|cookie)[^=\n]*=(?:\\\r?\n|[^\n])*/gim;
/** The user's own proxy is out of a run's reach. The run's proxy goes through it. */
const PROXY_SETTING = /^[ \t]*(https?[-_]|no[-_]?)?proxy[ \t]*=.*/gim;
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
  // On macOS a file that differs is closed, which a proxy alone does not call for.
  const direct = text.replace(PROXY_SETTING, "");
  return [{ path, text: direct, redacted: (Deno.build.os === "linux" ? direct : text) !== original }];
}

/** Maven's settings at `path` without its logins, proxies and properties. Empty if there is no such file. */
export function mavenWithoutCredentials(path: string): Substitute[] {
  const original = textOf(path)?.replace(/<!--[^]*?-->/g, "");
  if (original === undefined) return [];
  const text = withoutLogins(original.replace(/<(servers|proxies|properties)>\s*<\w[^]*?<\/\1>/g, ""));
  return [{ path, text, redacted: text !== original }];
}
