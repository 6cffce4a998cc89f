import { realPath } from "../system/paths.ts";
import type { Access, Confinement } from "./confinement.ts";
import { workPaths } from "./policy.ts";

/**
 * The permissions of a TypeScript agent. It reaches the network and other programs only through its host. Deno's
 * lists have no exceptions, so `.git` is left out of them, and only the OS sandbox guards it within the working folder.
 */
export function denoPermissions(confinement: Confinement, access: Access): Deno.PermissionOptionsObject | "inherit" {
  if (confinement.autonomy === "skip-permissions-unsafe") return "inherit";
  const { read, write } = workPaths(confinement, access);
  const spellings = (
    paths: string[],
  ): string[] => [...new Set(paths.flatMap((path) => [path, realPath(path) ?? path]))];
  return {
    read: spellings([...read, ...write]),
    write: spellings(write),
    env: true, // The process has only the allow-list.
    sys: ["cpus", "homedir", "hostname", "osRelease", "uid", "gid"],
    net: false,
    run: false,
    ffi: false,
    import: false,
  };
}
