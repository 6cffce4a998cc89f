import { join, posix } from "node:path";
import { parseEnv } from "node:util";
import { defined } from "../system/environment.ts";
import { ifPossible, textOf } from "../system/paths.ts";
import { findSecrets } from "../system/secrets.ts";
import type { Settings } from "./settings.ts";

/** `copy` may name a folder of data or of packages. Secrets are in small files, near the top. */
const MOST = { files: 200, bytes: 256 * 1024 };

/** A setting in JSON, YAML, TOML, INI or code: its name, then a value in either kind of quotes or in none. */
const SETTING = /([\w.-]{1,80})["']?[ \t]*(?:=>|[=:])[ \t]*(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\s"'{[]\S*))/g;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----([^]*?)-----END/g;
const NETRC_PASSWORD = /^(?:machine\s.*\s|[ \t]*)password[ \t]+(\S+)/gm;
const URL_WITH_LOGIN = /\b[a-z][\w+.-]{0,30}:\/\/[^\s/@:"']*:[^\s/@"']+@[^\s"']+/gi;
/** In a dotenv file, the names whose generated values are there to be seen. */
const PUBLIC_NAME = /PUBLIC|PUBLISHABLE|(^|_)(ID|SHA|COMMIT|VERSION|HOST|BUCKET|NAME|MODEL|FILE|PATH|DIR)$/i;

/** `value`, if no person would have chosen it. */
const ifGenerated = (value: string): string[] => findSecrets({ SOME_KEY: value });

function secretsInFile(name: string, text: string): string[] {
  const dotenv = /(^|\.)(env|envrc|vars)(\.|$)/.test(name) ? Object.entries(defined(parseEnv(text))) : [];
  const settings = [...text.matchAll(SETTING)].map(([, key = "", double, single, bare = ""]): [string, string] => [
    key.replace(/[.-]/g, "_"),
    double === undefined ? single ?? bare.replace(/[,;]$/, "") : ifPossible(() => JSON.parse(`"${double}"`)) ?? double,
  ]);
  return [
    ...[...dotenv, ...settings].flatMap(([key, value]) => findSecrets({ [key.replace(/^_auth$/, "TOKEN")]: value })),
    ...dotenv.flatMap(([key, value]) => PUBLIC_NAME.test(key) ? [] : ifGenerated(value)),
    ...[...text.matchAll(PRIVATE_KEY)].flatMap(([, body = ""]) => body.split(/\s+|\\n/)),
    ...[...text.matchAll(NETRC_PASSWORD)].flatMap(([, password]) => findSecrets({ PASSWORD: password })),
    ...(text.match(URL_WITH_LOGIN) ?? []).flatMap((url) => findSecrets({ URL: url })),
    // A file that is nothing but a key, as Rails's master.key is.
    .../^[\w+/.-]+={0,2}\s*$/.test(text) ? ifGenerated(text.trim()) : [],
  ].filter((secret) => !secret.includes("-----"));
}

/** The keys, tokens and passwords in the person's files that `copy` names. Every agent can print those files. */
export function copySecrets({ config: { copy }, repository, env }: Settings): string[] {
  const inside = copy.map((entry) => posix.normalize(entry.replaceAll("\\", "/")))
    .filter((path) => !/^(\/|~|\.\.(\/|$))/.test(path));
  if (repository === null || inside.length === 0) return [];
  const listed = ifPossible(() =>
    new Deno.Command("git", {
      args: [
        "-c",
        "core.fsmonitor=false",
        "ls-files",
        "-z",
        "--others",
        "--",
        ...inside.map((path) => `:(glob)${path}`),
      ],
      cwd: repository,
      env: defined({ PATH: env.PATH, HOME: env.HOME, XDG_CONFIG_HOME: env.XDG_CONFIG_HOME }),
      clearEnv: true,
    }).outputSync().stdout
  );
  const depth = (file: string): number => file.split("/").length;
  const files = new TextDecoder().decode(listed).split("\0")
    .filter((file) => file !== "" && !/(^|\/)(node_modules|site-packages)\//.test(file))
    .sort((a, b) => depth(a) - depth(b)).slice(0, MOST.files);
  const secrets = files.flatMap((file) => {
    const info = ifPossible(() => Deno.statSync(join(repository, file)));
    const text = info?.isFile && info.size <= MOST.bytes ? textOf(join(repository, file)) : undefined;
    return text === undefined ? [] : secretsInFile(posix.basename(file), text);
  });
  return [...new Set(secrets)].filter(Boolean);
}
