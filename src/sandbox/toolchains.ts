import { basename, dirname, join } from "node:path";
import type { Environment } from "../system/environment.ts";
import { userHome } from "../system/home.ts";
import { entriesOf, ifPossible, isExecutable, isWithin, realPath, searchFolders, textOf } from "../system/paths.ts";

/** The system's programs, libraries and settings. The folders where services keep sockets and data are not here. */
export const SYSTEM_PATHS = [
  ..."/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /snap /nix/store /gnu/store".split(" "),
  ..."/nix/var/nix/profiles /run/current-system /home/linuxbrew/.linuxbrew".split(" "),
  ..."/var/lib/dpkg /var/lib/ca-certificates /var/cache/fontconfig".split(" "),
  "/etc/resolv.conf", // Often a link into /run.
];

/** Under the user's home: installed toolchains. `toolchain_secrets.ts` lists what in them may hold a login. */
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

/** What programs load from beside their `bin` folder. The rest may be a login, as in ~/.cargo, or code, as in ~/go. */
const LIBRARIES = ["lib", "lib64", "libexec", "include", "share"];

/** Installations that need more, each by a path that only such a one has. */
const INSTALLATIONS: Record<string, string[]> = {
  "pkg/tool": ["pkg", "src", "api", "VERSION", "go.env"], // Go itself
  "lib/modules": ["conf", "jmods", "release"], // A JDK
  "bin/m2.conf": ["boot", "conf"], // Maven
  "conda-meta": ["ssl/cacert.pem", "ssl/cert.pem", "ssl/openssl.cnf"],
  "pyvenv.cfg": ["pyvenv.cfg"],
};

/** What makes a folder a project's. */
const PROJECT_FILES = ".git package.json Gemfile go.mod Cargo.toml pyproject.toml composer.json mix.exs".split(" ");

const holds = (folder: string, name: string): boolean => realPath(join(folder, name)) !== undefined;
const isProject = (folder: string): boolean => PROJECT_FILES.some((name) => holds(folder, name));

function withLibraries(folder: string, home: string): string[] {
  const prefix = dirname(folder);
  // A version manager, with all its versions.
  if (basename(folder) === "shims") return holds(prefix, "versions") || holds(prefix, "installs") ? [prefix] : [];
  if (!/^s?bin$/.test(basename(folder))) return [];
  // ~/include and ~/.local/share are the user's own.
  if ([home, join(home, ".local")].some((own) => own === prefix || realPath(own) === prefix)) {
    return [join(prefix, "lib")];
  }
  const more = Object.entries(INSTALLATIONS).flatMap(([sign, names]) => holds(prefix, sign) ? names : []);
  // Another project's `lib` is its source. A tool that is installed by cloning it has a `libexec`.
  if (more.length === 0 && isProject(prefix) && !holds(prefix, "libexec")) return [];
  return [...LIBRARIES, ...more].map((name) => join(prefix, name));
}

/** What must be readable for the program at `path` to run: itself, and the package or prefix that it belongs to. */
export function installationOf(path: string, env: Environment): string[] {
  const real = realPath(path);
  if (real === undefined || !isExecutable(real)) return [];
  const packages = /^.*?\/node_modules(?=\/)/.exec(real)?.[0];
  if (packages !== undefined) return [path, packages];
  // A wrapper script may stand beside the packages that it starts.
  const libraries = [...withLibraries(dirname(real), userHome(env)), join(dirname(real), "node_modules")];
  const needsSiblings = ["pyvenv.cfg", "bin/m2.conf"].some((sign) => holds(dirname(dirname(real)), sign));
  return [path, ...libraries, ...(needsSiblings ? [dirname(real)] : [])];
}

/** Where WSL has mounted Windows's drives, going by a table of mounts. */
export function windowsDrives(mounts: string): string[] {
  return [...mounts.matchAll(/^\S+ (\S+) (?:drvfs |9p \S*aname=drvfs)/gm)].map(([, path = ""]) =>
    path.replaceAll("\\040", " ")
  );
}

function programsIn(folder: string, env: Environment): string[] {
  const links = (ifPossible(() => [...Deno.readDirSync(folder)]) ?? []).filter(({ isSymlink }) => isSymlink)
    .map(({ name }) => join(folder, name)).filter((link) => dirname(realPath(link) ?? "") !== realPath(folder));
  // A project that is itself on PATH gives its programs, and not its other files.
  const own = holds(folder, ".git") ? entriesOf(folder).filter(isExecutable) : [folder];
  return [...own, ...withLibraries(folder, userHome(env)), ...links.flatMap((link) => installationOf(link, env))];
}

/** The user's toolchains, wherever PATH finds them. `distrust` picks out folders whose links an agent could have made. */
export function toolchainPaths(env: Environment, distrust: (folder: string) => boolean): string[] {
  const known = [
    ...HOME_TOOLCHAINS.map((path) => join(userHome(env), path)),
    ...TOOLCHAIN_VARIABLES.flatMap((name) => searchFolders(env[name])),
  ].filter((folder) => realPath(folder) !== undefined);
  // Windows's programs cannot run in the sandbox, and each look at its folders is slow.
  const passedOver = [...SYSTEM_PATHS, ...known, ...windowsDrives(textOf("/proc/self/mounts") ?? "")];
  const onPath = searchFolders(env.PATH).filter((folder) => {
    return !passedOver.some((root) => isWithin(folder, root)) && !distrust(folder);
  });
  return [...known, ...onPath.flatMap((folder) => programsIn(folder, env))];
}
