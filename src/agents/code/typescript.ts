import { basename, dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import type { Access, Confinement } from "../../sandbox/confinement.ts";
import { denoPermissions } from "../../sandbox/deno.ts";
import { entriesOf, isWithin, realPath } from "../../sandbox/paths.ts";
import { makeFolder } from "../../system/files.ts";
import { userHome } from "../../system/home.ts";
import { type CommandLine, selfCommand } from "../../system/self.ts";
import { around, unsafeLinks } from "./links.ts";

/** Git and friday-dev obey these outside any confinement. */
const GUARDED = [".git", ".friday-dev"];

function childCommand(permissions: Deno.PermissionOptions): CommandLine {
  return selfCommand(["__agent", JSON.stringify(permissions)]);
}

/** The program's own files. The compiled program has none on disk. */
function programPaths(): string[] {
  if (Deno.build.standalone) return [];
  const entry = fileURLToPath(Deno.mainModule);
  return [entry, dirname(realPath(entry) ?? entry)];
}

function pathFlag(name: string, paths: string[]): string[] {
  return paths.length === 0 ? [] : [`--${name}=${paths.join(",")}`];
}

/** With no OS sandbox, only the permissions keep the agent from links out of the worktree and from homes within it. */
function unsandboxed(permissions: Deno.PermissionOptionsObject, { worktree, settings }: Confinement): CommandLine {
  const [read = [], write = []] = [permissions.read, permissions.write].map((paths) => paths as string[]);
  const roots = [...new Set([worktree, realPath(worktree) ?? worktree])].filter((root) => read.includes(root));
  const homes = [userHome(settings.env), settings.home.root].map((home) => realPath(home) ?? home);
  const closed = roots.flatMap((root) => {
    const inner = homes.filter((home) => isWithin(home, root));
    return [...inner, ...unsafeLinks(root, [...GUARDED, ...inner.map((home) => relative(root, home))])];
  });
  const apart = (paths: string[]): string[] => paths.flatMap((path) => around(path, closed));
  // A link would get a new name if a folder around it moved. Of two rules for a path, Deno follows the longer.
  const holders = roots.filter((root) => write.includes(root)).flatMap(entriesOf)
    .filter((entry) => !GUARDED.includes(basename(entry)) && closed.some((path) => isWithin(path, entry)));
  const guarded = roots.flatMap((root) => GUARDED.map((name) => join(root, name)));
  const allowed = [...write, ...apart(holders)];
  // Exceptions take flags. The compiled program has none, and a flag cannot name a path with a comma.
  if (Deno.build.standalone || [...read, ...allowed, ...closed].some((path) => path.includes(","))) {
    // Leaving out what is guarded also closes the top folder to new files, so it is done only where a link has.
    const shut = closed.length === 0 ? [] : [...closed, ...guarded];
    return childCommand({ ...permissions, read: apart(read), write: write.flatMap((path) => around(path, shut)) });
  }
  const flags = [
    ...["--no-prompt", "--allow-env", "--allow-sys"],
    ...pathFlag("allow-read", read),
    ...pathFlag("allow-write", allowed),
    ...pathFlag("deny-read", closed),
    ...pathFlag("deny-write", [...holders, ...guarded]),
  ];
  const { command, args } = childCommand({ ...permissions, read: "inherit", write: "inherit" });
  return { command, args: args.flatMap((arg) => arg === "-A" ? flags : arg) };
}

/** The process for a TypeScript agent. It confines itself, with or without an OS sandbox around it. */
export function typescriptProcess(
  confinement: Confinement,
  { access: own, sandboxed }: { access: Access; sandboxed: boolean },
): CommandLine & { access: Access } {
  const readable = [...own.readable ?? [], ...programPaths()];
  const permissions = denoPermissions(confinement, { ...own, readable });
  // Deno's cache of compiled code. It is in none of the permissions, so no agent can plant code there for another.
  const compiled = makeFolder(join(confinement.settings.home.cache, "compiled"));
  const env = { ...own.env, DENO_DIR: compiled, NO_COLOR: "1", DENO_NO_UPDATE_CHECK: "1", DENO_NO_PACKAGE_JSON: "1" };
  const bare = !sandboxed && permissions !== "inherit";
  return {
    ...bare ? unsandboxed(permissions, confinement) : childCommand(permissions),
    access: { readable, writable: [...own.writable ?? [], compiled], env },
  };
}
