import { basename, dirname, join } from "node:path";
import type { Environment } from "../system/environment.ts";
import { entriesOf, ifPossible, realPath, searchFolders } from "../system/paths.ts";
import { SYSTEM_MIRROR_FILES } from "./mirrors.ts";
import { mavenWithoutCredentials, type Substitute, withoutCredentials } from "./redact.ts";

/** Where, within a version manager or a folder of tools, each version or tool has its prefix. `*` is any name. */
const PREFIXES = [
  ...["versions/*", "versions/node/*", "node-versions/*/installation", "tools/image/node/*", "installs/*/*"],
  ...["venvs/*", "global/*", "maven/*"],
];

/** Within a prefix: settings that its programs need, which may hold a token beside a mirror. */
const SETTINGS = ["etc/npmrc", "lib/node_modules/npm/npmrc", ".npmrc", "pip.conf"];

/** Within a prefix: records of an install, with the index and the login that it used, and other stores of secrets. */
const RECORDS =
  /^(uv-receipt\.toml|pipx_metadata\.json|logs|credentials(\.\w+)?|vars|bunfig\.toml|\.condarc|\.netrc|\.env(rc|\..*)?)$/;

function expand(folder: string, [step, ...rest]: string[]): string[] {
  if (step === undefined) return [folder];
  return (step === "*" ? entriesOf(folder) : [join(folder, step)]).flatMap((path) => expand(path, rest));
}

/** What may hold a login within the readable folders `tools`, and within the installations that PATH leads to. */
export function toolchainSecrets(tools: string[], env: Environment): { hidden: string[]; substitutes: Substitute[] } {
  const roots = [...new Set(tools)].filter((path) => ifPossible(() => Deno.statSync(path).isDirectory));
  const prefixes = new Set([
    ...roots.flatMap((root) => [
      root,
      ...basename(root) === "tools" ? entriesOf(root) : [],
      ...PREFIXES.flatMap((pattern) => expand(root, pattern.split("/"))),
    ]),
    ...[...roots, ...searchFolders(env.PATH)].filter((path) => /^(bin|lib|conf)$/.test(basename(path))).map(dirname),
  ]);
  const existing = (paths: string[]): string[] => [...new Set(paths.flatMap((path) => realPath(path) ?? []))];
  const within = (names: string[]): string[] =>
    [...prefixes].flatMap((prefix) => names.map((name) => join(prefix, name)));
  // In a folder of programs or libraries, `logs` or `vars` is one of those.
  const isRecord = (path: string): boolean =>
    RECORDS.test(basename(path)) &&
    (basename(path).startsWith(".") || !/\/(s?bin|lib\w*|src|include|share|node_modules)$/.test(dirname(path)));
  return {
    hidden: [...prefixes].flatMap(entriesOf).filter(isRecord).filter((path) =>
      !ifPossible(() => Deno.lstatSync(path).isSymlink)
    ),
    substitutes: [
      ...existing([...within(SETTINGS), ...SYSTEM_MIRROR_FILES, "/etc/uv/uv.toml", "/etc/environment"]).flatMap(
        withoutCredentials,
      ),
      ...existing([...within(["conf/settings.xml"]), "/etc/maven/settings.xml"]).flatMap(mavenWithoutCredentials),
    ].filter(({ redacted }) => redacted),
  };
}
