import type { ServerConfig } from "../../config/sections/servers.ts";
import { FridayError } from "../../model/errors.ts";
import { defined, type Environment } from "../../system/environment.ts";
import { MODEL_KEY_VARIABLES } from "../../toolbox/providers.ts";
import type { Declaration } from "./declaration.ts";

/** Names every required variable that `env` lacks, with the remedy. Null if it has them all. */
export function missingVariables({ id, environment }: Declaration, env: Environment): string | null {
  const missing = environment.required.filter(({ name }) => !env[name])
    .map(({ name, description }) => description ? `${name} (${description})` : name);
  if (missing.length === 0) return null;
  return `The agent ${id} needs ${missing.join(", ")}. Set ${missing.length > 1 ? "them" : "it"} in friday-dev's ` +
    `environment, or under agents.${id}.env in the config.`;
}

/**
 * The agent's `ctx.env`: what it declares, and what the person set in its profile, but for a model's key, which
 * `ctx.llm` uses. Throws if a required variable is missing.
 */
export function agentVariables(
  declaration: Declaration,
  system: Environment,
  profile: Environment = {},
): Record<string, string> {
  const env = { ...system, ...profile };
  const problem = missingVariables(declaration, env);
  if (problem !== null) throw new FridayError("unavailable", problem);
  const { required, optional } = declaration.environment;
  return defined(Object.fromEntries([
    ...Object.entries(profile).filter(([name]) => !MODEL_KEY_VARIABLES.includes(name)),
    ...optional.map((variable) => [variable.name, env[variable.name] ?? variable.default]),
    ...required.map(({ name }) => [name, env[name]]),
  ]));
}

/** The agent's own servers, with each `{{env.NAME}}` filled in from `variables`. */
export function declaredServers({ mcp, environment }: Declaration, variables: Record<string, string>): ServerConfig[] {
  const declared = [...Object.keys(variables), ...environment.optional.map(({ name }) => name)];
  return Object.entries(mcp).map(([name, { transport, env }]) => {
    const fill = (text: string): string =>
      text.replace(/\{\{\s*env\.(\w+)\s*\}\}/g, (_, variable: string) => {
        if (declared.includes(variable)) return variables[variable] ?? "";
        const remedy = `Add it to the agent's "environment".`;
        throw new FridayError("invalid", `The server ${name} uses ${variable}, which is not declared. ${remedy}`);
      });
    const fillAll = (texts: Record<string, string>): Record<string, string> =>
      Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, fill(text)]));
    const server = { name, type: transport.type, args: [], env: {}, headers: {} };
    return transport.type === "stdio"
      ? {
        ...server,
        command: fill(transport.command),
        args: transport.args.map(fill),
        env: fillAll({ ...env, ...transport.env }),
      }
      : { ...server, url: fill(transport.url), headers: fillAll(transport.headers) };
  });
}
