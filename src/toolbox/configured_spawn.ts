import { delimiter, isAbsolute, resolve } from "node:path";
import type { ServerConfig } from "../config/sections/servers.ts";
import type { Settings } from "../config/settings.ts";
import { FridayError } from "../model/errors.ts";
import { confine } from "../sandbox/confine.ts";
import type { Confinement } from "../sandbox/confinement.ts";
import { defined, RUN_MARKER } from "../system/environment.ts";
import { expandPath } from "../system/home.ts";
import { isWithin, realPath, searchFolders } from "../system/paths.ts";
import type { Spawn } from "../system/process.ts";
import type { Masker } from "../system/secrets.ts";

/** A relative path to code or to a folder, rather than a word or a package's name. */
const RELATIVE = /^\.\.?([/\\]|$)|^[^:@]+\.([cm]?[jt]s|py|rb|sh|php|pl|jar|go)$/i;

/** Whether the agent of `run` can write `path`, though it cannot do all that the person can. */
function agentWritable(path: string, run: Confinement | undefined): boolean {
  if (run?.autonomy !== "workspace-write") return false;
  const { config, env } = run.settings;
  return [run.worktree, ...config.sandbox.writable.map((folder) => expandPath(folder, env))].some((folder) => {
    return isWithin(path, folder) || isWithin(realPath(path) ?? path, realPath(folder) ?? folder);
  });
}

/** The paths in a server's command line and variables. Any of them may lead it to code. */
function pathsNamed({ args, env }: ServerConfig, from: string): string[] {
  const words = [
    ...args.map((arg) => arg.replace(/^-[\w-]+=/, "")),
    ...Object.values(env).flatMap((value) => value.split(delimiter)),
  ];
  return words.filter((word) =>
    isAbsolute(word) || RELATIVE.test(word) || (/[/\\]/.test(word) && realPath(resolve(from, word)))
  )
    .map((word) => resolve(from, word));
}

/**
 * How to start one of the person's stdio servers. It runs outside the sandbox, so never in a folder that the agent can
 * write: `npx`, `uvx` and `python -m` load code from where they start. One that is pointed at such a folder, as can
 * happen under `exec`, joins the agent in the sandbox, unless that would expose a secret.
 */
export async function configuredSpawn(
  server: ServerConfig & { command: string },
  { settings, run, masker }: { settings: Settings; run: Confinement | undefined; masker: Masker },
): Promise<Spawn> {
  const { args, name } = server;
  const from = settings.repository ?? settings.home.root;
  const byPath = /[/\\]/.test(server.command);
  const command = byPath ? expandPath(server.command, settings.env, from) : server.command;
  const exposed = [...(byPath ? [command] : []), ...pathsNamed(server, from)].find((path) => agentWritable(path, run));
  if (run && exposed !== undefined) {
    if (Object.keys(server.env).length === 0 && args.every((arg) => masker.text(arg) === arg)) {
      return await confine({ command, args }, run);
    }
    throw new FridayError(
      "denied",
      `MCP server "${name}" was not started: it uses ${exposed}, which this agent can change, and has settings that ` +
        "the agent must not see. Move that out of the agent's reach, or run the agent on a task or read-only.",
    );
  }
  const env = { ...settings.env, ...server.env };
  const safe = searchFolders(env.PATH).filter((folder) => !agentWritable(folder, run));
  return {
    command,
    args,
    cwd: agentWritable(from, run) ? settings.home.root : from,
    env: defined({ ...env, PATH: safe.join(delimiter) || undefined, [RUN_MARKER]: run?.marker ?? crypto.randomUUID() }),
  };
}
