import { join } from "node:path";
import { ifPossible, isWithin, realPath } from "../../system/paths.ts";

function linksUnder(folder: string): string[] {
  return (ifPossible(() => [...Deno.readDirSync(folder)]) ?? []).flatMap(({ name, isSymlink, isDirectory }) =>
    isSymlink ? [join(folder, name)] : isDirectory ? linksUnder(join(folder, name)) : []
  );
}

/**
 * The links in `worktree` by which a path could leave it, or reach one of `guarded`. Deno judges a path by its
 * spelling, so a link to a folder that holds such a link counts too.
 */
export function unsafeLinks(worktree: string, guarded: string[] = []): string[] {
  const root = realPath(worktree) ?? worktree;
  const targets = new Map(linksUnder(root).map((link) => [link, realPath(link)]));
  const closed = new Set(guarded.map((name) => join(root, name)));
  for (const [link, target] of targets) if (target === undefined || !isWithin(target, root)) closed.add(link);
  for (const path of closed) {
    for (const [link, target = link] of targets) {
      if (isWithin(path, target) || isWithin(target, path)) closed.add(link);
    }
  }
  return [...closed].filter((path) => targets.has(path)).map((link) => join(worktree, link.slice(root.length)));
}

/** Paths that cover all in `path` but `links`. A folder that holds one is replaced by its other entries. */
export function around(path: string, links: string[]): string[] {
  const inside = links.filter((link) => isWithin(link, path));
  if (inside.length === 0) return [path];
  if (inside.includes(path)) return [];
  return [...Deno.readDirSync(path)].flatMap(({ name }) => around(join(path, name), inside));
}
