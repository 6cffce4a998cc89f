import { posix } from "node:path";

/** Folders that are known by their name to hold what a package manager or a compiler makes again. */
export const DEPENDENCY_NAMES = ["node_modules", "__pycache__"];

const NAMED = new RegExp(`^(.*?/)??(${DEPENDENCY_NAMES.join("|")})/`, "s");
/** A Python environment has the first. Cargo, pytest, mypy, Ruff and Gradle put the second in their caches. */
const MARKERS = ["pyvenv.cfg", "CACHEDIR.TAG"];

/** Gives, for any of the untracked `files`, the folder of dependencies or caches that it is in, with a final slash. */
export function dependencyFolders(files: string[]): (file: string) => string | undefined {
  const marked = new Set(files.filter((file) => MARKERS.includes(posix.basename(file))).map(posix.dirname));
  return (file) => {
    for (let end = file.indexOf("/"); marked.size > 0 && end >= 0; end = file.indexOf("/", end + 1)) {
      if (marked.has(file.slice(0, end))) return file.slice(0, end + 1);
    }
    return NAMED.exec(file)?.[0];
  };
}
