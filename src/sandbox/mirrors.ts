import { dirname, join, resolve } from "node:path";
import { FridayError, messageOf } from "../model/errors.ts";
import { isObject } from "../model/json.ts";
import type { Environment } from "../system/environment.ts";
import { expandPath } from "../system/home.ts";
import { textOf } from "../system/paths.ts";
import { type Substitute, withoutLogins } from "./redact.ts";

/** Variables that say where packages come from, and which names must not be sent to a public service. */
const MIRROR =
  /^(NPM_CONFIG_REGISTRY|PIP_INDEX_URL|UV_INDEX_URL|UV_DEFAULT_INDEX|GO(PROXY|SUMDB|PRIVATE|NOPROXY|NOSUMDB|INSECURE|VCS|TOOLCHAIN))$/i;

/** What `go env -w` has saved. */
function goSettings(env: Environment): [string, string][] {
  if (env.GOENV === "off") return [];
  const folder = Deno.build.os === "darwin" ? "~/Library/Application Support" : env.XDG_CONFIG_HOME || "~/.config";
  const text = textOf(expandPath(env.GOENV || join(folder, "go/env"), env)) ?? "";
  return [...text.matchAll(/^(GO\w+)=(.*)$/gm)].map(([, name = "", value = ""]) => [name, value]);
}

/** The user's package mirrors as variables, without logins. */
export function mirrorVariables(env: Environment): Environment {
  return Object.fromEntries(
    [...goSettings(env), ...Object.entries(env)].flatMap(([name, value]) => {
      return value && MIRROR.test(name) ? [[name, withoutLogins(value)]] : [];
    }),
  );
}

const CARGO_MIRROR =
  /^(source\..+\.(replace-with|registry|git|branch|tag|rev|directory|local-registry)|registries\..+\.(index|protocol)|registry\.default|net\.(git-fetch-with-cli|retry|offline))$/;

function cargoMirrors(table: object, base: string, prefix = ""): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(table).flatMap(([name, value]): [string, unknown][] => {
      if (isObject(value)) {
        const inner = cargoMirrors(value, base, `${prefix}${name}.`);
        return Object.keys(inner).length === 0 ? [] : [[name, inner]];
      }
      if (!CARGO_MIRROR.test(prefix + name)) return [];
      if (typeof value !== "string") return [[name, value]];
      return [[name, name === "directory" || name === "local-registry" ? resolve(base, value) : withoutLogins(value)]];
    }),
  );
}

/**
 * The mirrors of the user's Cargo config. Cargo looks in every folder above the working one, so the copy stands at the
 * root: CARGO_HOME is a cache that agents write.
 */
export async function cargoSettings(env: Environment): Promise<Substitute[]> {
  const home = expandPath(env.CARGO_HOME || "~/.cargo", env);
  for (const path of ["config", "config.toml"].map((name) => join(home, name))) {
    const original = textOf(path);
    if (original === undefined) continue;
    if (!/source|registr|net/.test(original)) break;
    const toml = await import("@decimalturn/toml-patch");
    try {
      const text = toml.stringify(cargoMirrors(toml.parse(original), dirname(home)));
      return [{ path: "/.cargo/config.toml", text, redacted: true }];
    } catch (cause) {
      const problem = messageOf(cause).split("\n")[0];
      throw new FridayError("invalid", `Cannot read the mirrors in ${path}: ${problem} Correct the file.`, { cause });
    }
  }
  return [];
}
