import { FridayError } from "../model/errors.ts";
import { isObject, type JsonObject } from "../model/json.ts";
import { type JsonPath, parseDocument } from "./jsonc.ts";

/** One config file, with its servers in the one form that the schema has. */
export interface Layer {
  value: JsonObject;
  /** `file:line` of the setting at `path`. */
  locate(path: JsonPath): string;
}

/** Parses a config file. Servers may come as a list or a map, under `mcp.servers` or `mcpServers`. */
export function parseLayer(file: string, text: string): Layer {
  const document = parseDocument(file, text);
  const { $schema: _, mcpServers, ...value } = document.value;
  const mcp = value.mcp ?? {};
  if (!isObject(mcp)) return { value, locate: document.locate };

  const found = ([[["mcp", "servers"], mcp.servers], [["mcpServers"], mcpServers]] as [JsonPath, unknown][])
    .flatMap(([path, servers]) => {
      if (servers === undefined) return [];
      if (Array.isArray(servers)) return servers.map((server, i) => ({ path: [...path, i], server }));
      if (isObject(servers)) {
        return Object.entries(servers).map(([name, server]) => ({
          path: [...path, name],
          server: isObject(server) ? { name, ...server } : server,
        }));
      }
      throw new FridayError(
        "invalid",
        `${document.locate(path)}: ${path.join(".")} must be a list or a map of servers.`,
      );
    });

  const names = new Set<string>();
  for (const { path, server } of found) {
    if (!isObject(server) || typeof server.name !== "string") continue;
    if (names.has(server.name)) {
      throw new FridayError("invalid", `${document.locate(path)}: two servers are named "${server.name}". Rename one.`);
    }
    names.add(server.name);
  }

  const enabled = found.filter(({ server }) => !isObject(server) || server.disabled !== true);
  for (const { server } of enabled) if (isObject(server) && server.disabled === false) delete server.disabled;
  if (mcp.servers !== undefined || mcpServers !== undefined) {
    value.mcp = { ...mcp, servers: enabled.map(({ server }) => server) };
  }
  return {
    value,
    locate(path) {
      const origin = path[0] === "mcp" && path[1] === "servers" ? enabled[Number(path[2])]?.path : undefined;
      return document.locate(origin ? [...origin, ...path.slice(3)] : path);
    },
  };
}

/** `top` over `base`. Objects merge key by key; servers and triggers are replaced by name, and lists whole. */
export function overlay(base: unknown, top: unknown, path = ""): unknown {
  if (path === "/mcp/servers" && Array.isArray(base) && Array.isArray(top)) {
    // The upper layer's servers come first, so that a problem's index points into its file.
    const names = new Set(top.map((server) => server?.name));
    return [...top, ...base.filter((server) => !names.has(server.name))];
  }
  if (!isObject(base) || !isObject(top) || path.startsWith("/triggers/")) return top;
  const merged = Object.entries(top).map(([key, value]) => [key, overlay(base[key], value, `${path}/${key}`)]);
  return { ...base, ...Object.fromEntries(merged) };
}
