import { basename, dirname, join } from "node:path";
import type { Environment } from "../system/environment.ts";
import { userHome } from "../system/home.ts";
import { entriesOf, isExecutable, isWithin, realPath, searchFolders } from "../system/paths.ts";

/** The system's programs, libraries and settings. The folders where services keep sockets and data are not here. */
export const SYSTEM_PATHS = [
  ..."/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /snap /nix/store /gnu/store".split(" "),
  ..."/nix/var/nix/profiles /run/current-system /home/linuxbrew/.linuxbrew".split(" "),
  ..."/var/lib/dpkg /var/lib/ca-certificates /var/cache/fontconfig".split(" "),
  "/etc/resolv.conf", // Often a link into /run.
];

/** Under the user's home: installed toolchains, in folders that hold no login. */
const HOME_TOOLCHAINS = [
  ".nvm .fnm .volta .nodenv .bun/bin .bun/install/global .deno/bin .local/share/fnm .local/share/pnpm Library/pnpm",
  ".pyenv .rye .local/share/uv/python .local/share/uv/tools .local/share/pipx .local/pipx",
  ".rustup .rbenv .rvm .goenv .jenv .jdks .sdkman/candidates .ghcup .opam .juliaup .swiftly",
  ".asdf .tool-versions .local/share/mise .nix-profile",
].join(" ").split(" ");

/** Variables that say where a toolchain is installed. */
export const TOOLCHAIN_VARIABLES = (
  "JAVA_HOME GOROOT RUSTUP_HOME NVM_DIR FNM_DIR VOLTA_HOME PYENV_ROOT RBENV_ROOT ASDF_DIR ASDF_DATA_DIR " +
  "MISE_DATA_DIR DOTNET_ROOT ANDROID_HOME"
).split(" ");

/** What programs load from beside their `bin` folder. The rest may be a login, as in ~/.cargo and ~/.docker. */
const BESIDE_BIN = "lib lib64 libexec include share ssl pkg src jmods release VERSION go.env pyvenv.cfg".split(" ");

function withLibraries(folder: string, home: string): string[] {
  const prefix = dirname(folder);
  if (basename(folder) === "shims") return [prefix]; // A version manager, with all its versions.
  if (!/^s?bin$/.test(basename(folder))) return [];
  // ~/src and ~/.local/share are the user's own.
  const personal = [home, join(home, ".local")].some((own) => own === prefix || realPath(own) === prefix);
  return (personal ? ["lib"] : BESIDE_BIN).map((name) => join(prefix, name));
}

/** What must be readable for the program at `path` to run: itself, and the package or prefix that it belongs to. */
export function installationOf(path: string, env: Environment): string[] {
  const real = realPath(path);
  if (real === undefined || !isExecutable(real)) return [];
  const packages = /^.*?\/node_modules(?=\/)/.exec(real)?.[0];
  if (packages !== undefined) return [path, packages];
  // A wrapper script may stand beside the packages that it starts.
  const libraries = [...withLibraries(dirname(real), userHome(env)), join(dirname(real), "node_modules")];
  const isVirtualEnv = libraries.some((file) => file.endsWith("pyvenv.cfg") && realPath(file) !== undefined);
  return [path, ...libraries, ...(isVirtualEnv ? [dirname(real)] : [])];
}

/** The user's toolchains, wherever PATH finds them. `distrust` picks out folders whose links an agent could have made. */
export function toolchainPaths(env: Environment, distrust: (folder: string) => boolean): string[] {
  const home = userHome(env);
  const known = [
    ...HOME_TOOLCHAINS.map((path) => join(home, path)),
    ...TOOLCHAIN_VARIABLES.flatMap((name) => searchFolders(env[name])),
  ].filter((folder) => realPath(folder) !== undefined);
  const covered = [...SYSTEM_PATHS, ...known];
  const onPath = searchFolders(env.PATH).flatMap((folder) => {
    if (distrust(folder) || covered.some((root) => isWithin(folder, root))) return [];
    const linked = entriesOf(folder).filter((program) => dirname(realPath(program) ?? "") !== realPath(folder));
    return [folder, ...withLibraries(folder, home), ...linked.flatMap((program) => installationOf(program, env))];
  });
  return [...known, ...onPath];
}
