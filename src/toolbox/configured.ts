import type { ServerConfig } from "../config/sections/servers.ts";
import type { Settings } from "../config/settings.ts";
import { FridayError, messageOf } from "../model/errors.ts";
import type { Confinement } from "../sandbox/confinement.ts";
import { declaredSecrets, Masker } from "../system/secrets.ts";
import type { Connection } from "./client.ts";
import { configuredSpawn } from "./configured_spawn.ts";

/** Connects to one of the person's `mcp.servers`. Known secrets are masked in all that it says. */
export async function connectConfigured(
  server: ServerConfig,
  { settings, run, signal }: { settings: Settings; run?: Confinement; signal: AbortSignal },
): Promise<Connection> {
  const masker = new Masker([...settings.secrets, ...declaredSecrets({ ...server.env, ...server.headers })]);
  const refuse = (error: unknown): never => {
    throw new FridayError("unavailable", masker.text(messageOf(error)));
  };
  const { command } = server;
  const spawn = command === undefined ? null : await configuredSpawn({ ...server, command }, { settings, run, masker });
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
