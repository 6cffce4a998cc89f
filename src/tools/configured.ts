import { delimiter, isAbsolute, relative, resolve, sep } from "node:path";
import type { ServerConfig } from "../config/sections/servers.ts";
import type { Settings } from "../config/settings.ts";
import { FridayError, messageOf } from "../model/errors.ts";
import type { Confinement } from "../sandbox/confinement.ts";
import { defined, RUN_MARKER } from "../system/environment.ts";
import { unlessMissing } from "../system/files.ts";
import { expandPath } from "../system/home.ts";
import type { Spawn } from "../system/process.ts";
import { findSecrets, Masker } from "../system/secrets.ts";
import type { Connection } from "./client.ts";

const SCRIPT = /\.([cm]?[jt]s|py|rb|sh|php|pl|jar|go)$/i;

/** Whether the agent of `run` could have written `path`, and the server would give that code more than the agent has. */
function agentWritable(path: string, run: Confinement | undefined): boolean {
  if (run?.autonomy !== "workspace-write") return false;
  const real = (of: string): string => unlessMissing(() => Deno.realPathSync(of)) ?? of;
  return [relative(run.worktree, path), relative(real(run.worktree), real(path))]
    .some((way) => way.split(sep)[0] !== ".." && !isAbsolute(way));
}

/**
 * A configured server runs outside the sandbox, so it never starts in the agent's folder: `npx`, `uvx` and `python -m`
 * all load code from where they start. That is the main checkout, unless the agent works there too, as under `exec`.
 */
function spawnOf(server: ServerConfig, settings: Settings, run: Confinement | undefined): Spawn | null {
  if (server.command === undefined) return null;
  const { repository, home } = settings;
  const cwd = repository !== null && !agentWritable(repository, run) ? repository : home.root;
  const command = /[/\\]/.test(server.command) ? expandPath(server.command, settings.env, cwd) : server.command;
  const code = [...(isAbsolute(command) ? [command] : []), ...server.args.filter((arg) => SCRIPT.test(arg))]
    .find((path) => agentWritable(resolve(repository ?? cwd, path), run));
  if (code !== undefined) {
    throw new FridayError(
      "denied",
      `MCP server "${server.name}" was not started: it would run ${code}, which this agent can change, outside the ` +
        "sandbox. Move it out of the agent's folder, or run the agent on a task.",
    );
  }
  const env = defined({ ...settings.env, ...server.env, [RUN_MARKER]: run?.marker ?? crypto.randomUUID() });
  env.PATH &&= env.PATH.split(delimiter).filter((entry) => isAbsolute(entry) && !agentWritable(entry, run)).join(
    delimiter,
  );
  return { command, args: server.args, cwd, env: defined(env) };
}

/** Connects to one of the person's `mcp.servers`. Known secrets are masked in all that it says. */
export async function connectConfigured(
  server: ServerConfig,
  { settings, run, signal }: { settings: Settings; run?: Confinement; signal: AbortSignal },
): Promise<Connection> {
  const masker = new Masker([...settings.secrets, ...findSecrets({ ...server.env, ...server.headers })]);
  const refuse = (error: unknown): never => {
    throw new FridayError("unavailable", masker.text(messageOf(error)));
  };
  const spawn = spawnOf(server, settings, run);
  const { connectServer } = await import("./client.ts");
  const connection = await connectServer(server, { spawn, settings, signal }).catch(refuse);
  return {
    ...connection,
    tools: masker.value(connection.tools),
    call: async (...call) => masker.value(await connection.call(...call).catch(refuse)),
  };
}

/** Starts a configured server, reads the names of its tools and closes it. Throws a `FridayError` with the cause. */
export async function tryServer(server: ServerConfig, settings: Settings): Promise<string[]> {
  await using connection = await connectConfigured(server, { settings, signal: new AbortController().signal });
  return connection.tools.map(({ name }) => name);
}
