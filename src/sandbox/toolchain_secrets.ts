import { basename, dirname } from "node:path";
import type { Environment } from "../system/environment.ts";
import { entriesOf, realPath, searchFolders } from "../system/paths.ts";
import { SYSTEM_MIRROR_FILES } from "./mirrors.ts";
import { mavenWithoutCredentials, type Substitute, withoutCredentials } from "./redact.ts";

/** Where, within a version manager or a folder of tools, each version or tool has its prefix. `*` is any name. */
const PREFIXES = [
  ...["versions/*", "versions/node/*", "node-versions/*/installation", "tools/image/node/*", "installs/*/*"],
  ...["venvs/*", "global/*", "maven/*"],
];

/** Within a prefix: settings that its programs need, which may hold a token beside a mirror. */
const SETTINGS = ["etc/npmrc", ".npmrc", "pip.conf"];

/** Within a prefix: records of an install, with the index and the login that it used, and other stores of secrets. */
const RECORDS = /^(uv-receipt\.toml|pipx_metadata\.json|logs|credentials(\.\w+)?|vars|bunfig\.toml)$/;
const DOTFILES = /^\.(condarc|netrc|env(rc|\..*)?)$/;

/** In these, `logs` or `vars` is a program or a library. */
const CODE_FOLDER = /^(s?bin|shims|lib\w*|src|include|share|node_modules)$/;

/** What may hold a login within the readable folders `tools`, and within the installations that PATH leads to. */
export function toolchainSecrets(tools: string[], env: Environment): { hidden: string[]; substitutes: Substitute[] } {
  // To list a folder once is cheaper than to look for each name in it.
  const listed = new Map<string, string[]>();
  const list = (folder: string): string[] =>
    listed.get(folder) ?? listed.set(folder, entriesOf(folder)).get(folder) ?? [];
  const find = (folders: string[], pattern: string): string[] =>
    pattern.split("/").reduce(
      (found, step) => found.flatMap(list).filter((path) => step === "*" || path.endsWith(`/${step}`)),
      folders,
    );

  const roots = [...new Set(tools)].filter((path) => !CODE_FOLDER.test(basename(path)) || /bin$/.test(path));
  const prefixes = [
    ...new Set([
      ...roots,
      ...find(roots.filter((root) => root.endsWith("/uv/tools")), "*"),
      ...PREFIXES.flatMap((pattern) => find(roots, pattern)),
      ...[...tools, ...searchFolders(env.PATH)].filter((path) => /\/(bin|lib)$/.test(path)).map(dirname)
        .filter((prefix) => !["/", "/usr", "/usr/local"].includes(prefix)),
    ]),
  ];
  const isSecret = (path: string): boolean =>
    DOTFILES.test(basename(path)) || (RECORDS.test(basename(path)) && !CODE_FOLDER.test(basename(dirname(path))));
  const existing = (paths: string[]): string[] => [...new Set(paths.flatMap((path) => realPath(path) ?? []))];
  const settings = [
    ...SETTINGS.flatMap((name) => find(prefixes, name)),
    ...SYSTEM_MIRROR_FILES,
    "/etc/uv/uv.toml",
    "/etc/environment",
  ];
  return {
    hidden: prefixes.flatMap(list).filter(isSecret),
    substitutes: [
      ...existing(settings).flatMap(withoutCredentials),
      ...existing([...find(prefixes, "conf/settings.xml"), "/etc/maven/settings.xml"]).flatMap(mavenWithoutCredentials),
    ].filter(({ redacted }) => redacted),
  };
}
