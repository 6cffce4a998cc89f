import { basename, dirname, join, resolve } from "node:path";
import { expandPath, userHome } from "../system/home.ts";
import { entriesOf, ifPossible, isWithin, type Link, linksOnTheWay, realPath, searchFolders } from "../system/paths.ts";
import type { Access, Confinement } from "./confinement.ts";
import { gitConfigFiles, type Substitute, withoutCredentials } from "./redact.ts";
import { installationOf, SYSTEM_PATHS, toolchainPaths } from "./toolchains.ts";
import { CERTIFICATE_VARIABLES } from "./variables.ts";

/** `scratch` is an empty folder that takes writes and forgets them. */
export type Grant = "hidden" | "scratch" | "read" | "write";

/** What a confined process may do with files. A path that no rule covers is hidden. */
export interface Policy {
  /** By real path. The innermost rule that covers a path decides. */
  rules: Map<string, Grant>;
  /** The links by which the process reaches those paths. */
  links: Link[];
  substitutes: Substitute[];
  /** Folders that bubblewrap mounts in the place of some that have a rule. The rule still holds for the real ones. */
  standIns?: Map<string, { source: string; writable: boolean }>;
}

/** Within the system folders. A process that runs as root could read them. */
const SYSTEM_SECRETS = (
  "/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private /etc/pki/tls/private " +
  "/etc/letsencrypt /etc/kubernetes /etc/rancher /etc/wireguard /etc/NetworkManager /etc/apt/auth.conf.d"
).split(" ");

/** Variables that move credentials elsewhere, perhaps into a system folder. */
const CREDENTIAL_VARIABLES = (
  "AWS_SHARED_CREDENTIALS_FILE GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG AZURE_CONFIG_DIR KUBECONFIG " +
  "DOCKER_CONFIG GH_CONFIG_DIR GNUPGHOME CLAUDE_CONFIG_DIR CODEX_HOME QWEN_HOME"
).split(" ");

/** Under the user's home: they name the package mirrors to use, beside tokens. */
const MIRROR_SETTINGS = [".npmrc", ".config/pip/pip.conf", ".pip/pip.conf"];

/** The object folders that a clone made with `--reference` or `--shared` reads from. */
function borrowedObjects(gitDir: string): string[] {
  const listed = ifPossible(() => Deno.readTextFileSync(join(gitDir, "objects/info/alternates"))) ?? "";
  return listed.split("\n").filter((line) => line.endsWith("/objects")).map((line) => resolve(gitDir, "objects", line));
}

/** What `rules` allow at the real path `path`. */
export function grantAt(rules: Policy["rules"], path: string): Grant {
  const parent = dirname(path);
  return rules.get(path) ?? (parent === path ? "hidden" : grantAt(rules, parent));
}

/** `rules` with the outer ones first. */
export function inOrder(rules: Policy["rules"]): [string, Grant][] {
  return [...rules].sort(([a], [b]) => a.length - b.length);
}

const real = (path: string): string => realPath(path) ?? path;

/** The paths granted for the work itself, as they were named: without the system and the toolchains. */
export function workPaths(
  { settings, autonomy, worktree, gitDir, temp, cache }: Confinement,
  access: Access,
): { read: string[]; write: string[]; planted(path: string): boolean } {
  const { env, home, config: { sandbox } } = settings;
  const configured = (paths: string[]): string[] => paths.map((path) => expandPath(path, env, userHome(env)));
  const user = real(userHome(env));
  // All of the user's home is too much to give to a process that was merely started there.
  const folder = real(worktree) === user ? [] : [worktree];
  const writes = autonomy === "workspace-write";
  const write = [temp, ...access.writable ?? [], ...writes ? [...folder, cache, ...configured(sandbox.writable)] : []];
  // A path in a folder that agents write may be a link that one of them planted. It needs no rule of its own.
  const planted = (path: string): boolean =>
    [...folder, cache, ...write].some((root) => {
      return isWithin(path, root) && ![user, home.root].some((kept) => isWithin(kept, root) && isWithin(path, kept));
    });
  const read = [
    ...folder,
    ...gitDir === null ? [] : [gitDir],
    ...configured([...sandbox.readable, ...sandbox.writable]),
    ...(access.readable ?? []).filter((path) => !planted(path)),
  ];
  return { read, write, planted };
}

/**
 * The policy for one process of a run that is not `skip-permissions-unsafe`. `program` is its executable. One that
 * starts no other needs no `toolchains`.
 */
export function policyFor(
  confinement: Confinement,
  access: Access,
  { program, toolchains = true }: { program?: string; toolchains?: boolean } = {},
): Policy {
  const { settings: { env, home, repository }, worktree, gitDir } = confinement;
  const { read, write, planted } = workPaths(confinement, access);
  const user = real(userHome(env));
  const inCheckout = !isWithin(real(worktree), home.root);
  const inUserHome = real(worktree) === user;
  const closed = [home.root, ...repository === null ? [] : [real(repository)]];
  const tooWide = (path: string): boolean => [user, "/tmp", ...closed].some((kept) => isWithin(kept, real(path)));
  const tools = [
    ...toolchains ? toolchainPaths(env, (path) => planted(path) || tooWide(path)) : [],
    ...program === undefined || planted(program) ? [] : installationOf(program, env),
    ...CERTIFICATE_VARIABLES.flatMap((name) => searchFolders(env[name])),
    ...gitDir === null ? [] : borrowedObjects(gitDir),
  ].filter((path) => !tooWide(path));

  const rules = new Map<string, Grant>();
  const links: Link[] = [];
  const give = (grant: Grant, paths: string[]): void => {
    for (const path of new Set(paths)) {
      const target = realPath(path);
      if (target === undefined) continue;
      rules.set(target, grant);
      links.push(...linksOnTheWay(path));
    }
  };
  give("read", SYSTEM_PATHS);
  give("hidden", CREDENTIAL_VARIABLES.flatMap((name) => searchFolders(env[name])));
  give("scratch", ["/tmp", "/var/tmp", userHome(env)]);
  give("hidden", [...SYSTEM_SECRETS, ...closed, ...inUserHome ? [worktree] : []]);
  // In a subfolder of the checkout, git and the build tools need to see the rest.
  if (inCheckout && repository !== null && isWithin(dirname(worktree), repository) && !isWithin(user, repository)) {
    give("read", [repository]);
    give("hidden", entriesOf(repository).filter((entry) => basename(entry).startsWith(".env")));
  }
  give("read", [...tools, ...read]);
  give("write", write);
  // Git obeys the first outside the sandbox. In a task's worktree the second is only a file to review.
  const guarded = [".git", ...inCheckout ? [".friday-dev"] : []].map((name) => join(real(worktree), name));
  give("read", guarded.filter((path) => !inUserHome && isWithin(real(path), real(worktree))));

  give("hidden", access.hidden ?? []);

  const gitSettings = ["/etc/gitconfig", ...gitDir === null ? [] : gitConfigFiles(real(gitDir))];
  const substitutes = [
    ...gitSettings.flatMap((path) => withoutCredentials(real(path))).filter((file) => file.redacted),
    ...MIRROR_SETTINGS.map((path) => join(user, path)).filter((path) =>
      toolchains && grantAt(rules, path) === "scratch"
    )
      .flatMap(withoutCredentials),
  ];
  // Git saves its config by renaming, which would undo a mount on the file. So its folder is rebuilt around it.
  for (const { path } of substitutes.filter((file) => gitDir !== null && isWithin(file.path, real(gitDir)))) {
    rules.set(dirname(path), "hidden");
    const others = entriesOf(dirname(path)).filter((entry) => !/\.lock$|\/config[^/]*$/.test(entry));
    give("read", others.filter((entry) => real(entry) === entry && !rules.has(entry)));
  }
  // A folder with a rule of its own cannot be renamed, and so cannot be moved aside with something guarded in it.
  for (const path of rules.keys()) {
    if (grantAt(rules, dirname(path)) === "write") rules.set(dirname(path), "write");
  }
  return { rules, links, substitutes };
}
