import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Access, Confinement } from "../../sandbox/confinement.ts";
import { denoPermissions } from "../../sandbox/deno.ts";
import { isWithin, realPath } from "../../sandbox/paths.ts";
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
  return paths.length === 0 ? [] : [`--${name}=${paths.map((path) => path.replaceAll(",", ",,")).join(",")}`];
}

/** With no OS sandbox, nothing but the permissions keeps a link in the worktree from leading out of it. */
function withoutLinks(permissions: Deno.PermissionOptionsObject, worktree: string): CommandLine {
  const [read = [], write = []] = [permissions.read, permissions.write].map((paths) => paths as string[]);
  const spellings = [...new Set([worktree, realPath(worktree) ?? worktree])];
  const links = spellings.flatMap((folder) => unsafeLinks(folder, GUARDED));
  if (Deno.build.standalone) {
    // Exceptions take flags, which the compiled program does not have.
    const apart = (paths: string[]): string[] => paths.flatMap((path) => around(path, links));
    return childCommand({ ...permissions, read: apart(read), write: apart(write) });
  }
  const guarded = spellings.flatMap((folder) => GUARDED.map((name) => join(folder, name)))
    .filter((path) => !write.some((own) => isWithin(own, path)));
  const flags = [
    ...["--no-prompt", "--allow-env", "--allow-sys"],
    ...pathFlag("allow-read", read),
    ...pathFlag("allow-write", write),
    ...pathFlag("deny-read", links),
    ...pathFlag("deny-write", [...links, ...guarded]),
  ];
  const { command, args } = childCommand({ ...permissions, read: "inherit", write: "inherit" });
  return { command, args: args.flatMap((arg) => arg === "-A" ? flags : arg) };
}

/** The process for a TypeScript agent. It confines itself, with or without an OS sandbox around it. */
export function typescriptProcess(
  confinement: Confinement,
  { access: own, sandboxed }: { access: Access; sandboxed: boolean },
): CommandLine & { access: Access } {
  const env = { ...own.env, NO_COLOR: "1", DENO_NO_UPDATE_CHECK: "1", DENO_NO_PACKAGE_JSON: "1" };
  const access = { ...own, env, readable: [...own.readable ?? [], ...programPaths()] };
  const permissions = denoPermissions(confinement, access);
  const bare = !sandboxed && permissions !== "inherit";
  return { ...bare ? withoutLinks(permissions, confinement.worktree) : childCommand(permissions), access };
}
