import { basename, dirname, isAbsolute, join, resolve, sep } from "node:path";
import { decodeText } from "./decode.ts";

/** Whether `path` is `folder` or lies in it, going by the names alone. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** The result of `look`, or undefined if what it looks at is missing or closed to this user. */
export function ifPossible<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

/** `path` with its links resolved. Undefined if it leads nowhere. */
export function realPath(path: string): string | undefined {
  return ifPossible(() => Deno.realPathSync(path));
}

/** The text of the file at `path`, if it can be read. */
export function textOf(path: string): string | undefined {
  return ifPossible(() => decodeText(Deno.readFileSync(path)));
}

/** What `folder` holds, as whole paths. */
export function entriesOf(folder: string): string[] {
  return ifPossible(() => [...Deno.readDirSync(folder)].map(({ name }) => join(folder, name))) ?? [];
}

export function isFile(path: string): boolean {
  return ifPossible(() => Deno.statSync(path).isFile) ?? false;
}

export function isExecutable(path: string): boolean {
  const info = ifPossible(() => Deno.statSync(path));
  return info?.isFile === true && (Deno.build.os === "windows" || ((info.mode ?? 0) & 0o111) !== 0);
}

/** The folders of a PATH. Relative ones are left out: they would mean whatever the working folder holds. */
export function searchFolders(path: string | undefined): string[] {
  const folders = (path ?? "").split(Deno.build.os === "windows" ? ";" : ":");
  return [...new Set(folders.filter((folder) => isAbsolute(folder)).map((folder) => resolve(folder)))];
}

export interface Link {
  path: string;
  target: string;
}

/** The links that are followed on the way to `path`, which must exist. */
export function linksOnTheWay(path: string): Link[] {
  const parent = dirname(path);
  if (parent === path || realPath(path) === path) return [];
  const here = join(realPath(parent) ?? parent, basename(path));
  const target = ifPossible(() => Deno.readLinkSync(here));
  if (target === undefined) return linksOnTheWay(parent);
  return [...linksOnTheWay(parent), { path: here, target }, ...linksOnTheWay(resolve(dirname(here), target))];
}
