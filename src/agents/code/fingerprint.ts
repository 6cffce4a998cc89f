import { basename, dirname } from "node:path";
import { sha256 } from "../../system/digest.ts";
import { entriesOf, ifPossible, isFile, realPath, textOf } from "../../system/paths.ts";
import { SOURCE } from "./sources.ts";

const INSTALLED = /^(\..*|node_modules|venv|__pycache__)$/;

function filesUnder(path: string): string[] {
  if (isFile(path)) return [path];
  const inside = entriesOf(path).filter((entry) => !INSTALLED.test(basename(entry)));
  return inside.flatMap((entry) => realPath(entry) === entry ? filesUnder(entry) : [entry]);
}

/**
 * Changes when `file` does, or anything in `folder` that it may import. Without running it, that is whatever its
 * source calls by name, and so on from there.
 */
export function fingerprint(file: string, folder: string): string {
  const target = realPath(file) ?? file;
  const others = new Set(
    [folder, dirname(target)].flatMap(entriesOf).filter((path) => !INSTALLED.test(basename(path))),
  );
  const files = new Set([target]);
  const digests: string[] = [];
  for (const path of files) {
    const { size, mtime } = ifPossible(() => Deno.statSync(path)) ?? {};
    const text = SOURCE.test(path) ? textOf(path) ?? "" : "";
    digests.push(sha256(JSON.stringify([path, size, mtime, text])));
    const words = new Set(text.match(/[\w-]+/g));
    for (const other of others) {
      if (!words.has(/[\w-]+/.exec(basename(other))?.[0] ?? "")) continue;
      others.delete(other);
      for (const found of filesUnder(realPath(other) ?? other)) files.add(found);
    }
  }
  return sha256(digests.join());
}
