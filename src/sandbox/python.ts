import { basename, dirname, join } from "node:path";
import type { Environment } from "../system/environment.ts";
import { expandPath } from "../system/home.ts";
import { entriesOf, realPath, searchFolders } from "../system/paths.ts";
import type { Confinement } from "./confinement.ts";
import { ownedFolder, stateFolder } from "./state.ts";

/**
 * Where pip installs outside a virtual environment. Each worktree has its own: in a shared one, `pip install -e .`
 * would point every task at the code of the last.
 */
export function pythonUserBase({ settings, autonomy, worktree, temp }: Confinement): string {
  if (autonomy === "read-only") return join(temp, "python");
  return ownedFolder(join(stateFolder(settings.home, worktree), "python"), worktree);
}

/** Files for `base`, by path, through which Python still finds the packages in the user's own ~/.local. */
export function userSiteLinks(base: string, env: Environment): [string, string][] {
  return entriesOf(expandPath("~/.local/lib", env)).filter((path) => /^python3/.test(basename(path))).map((path) => [
    join(base, "lib", basename(path), "site-packages/friday-dev.pth"),
    `import site; site.addsitedir(${JSON.stringify(join(path, "site-packages"))})\n`,
  ]);
}

/** pyenv's wrappers of pip. They fail an install that went well if they cannot write pyenv's shims. */
export function pyenvWrappers(env: Environment): string[] {
  const installed = searchFolders(env.PATH).flatMap((folder) => realPath(join(folder, "pyenv")) ?? []);
  return [expandPath(env.PYENV_ROOT || "~/.pyenv", env), ...installed.map((program) => dirname(dirname(program)))]
    .map((root) => join(root, "pyenv.d/exec/pip-rehash"));
}
