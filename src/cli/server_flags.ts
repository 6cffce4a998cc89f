import type { ServerOptions } from "../http/server.ts";
import { type Arguments, parseArguments, UsageError } from "./arguments.ts";
import { MCP_FLAGS, type SERVER_FLAGS } from "./standalone_flags.ts";

const PATHS: Record<string, string> = { http: "/mcp", sse: "/sse" };

export interface ServeRequest extends ServerOptions {
  json: boolean;
  /** The route whose URL the person asked for. */
  path: string;
}

function hostName(text: string): string {
  const url = URL.parse(text.includes("://") ? text : `http://${text}`);
  if (!url || url.hostname.includes("*")) throw new UsageError(`--allow-host is "${text}". Give one host name.`);
  return url.hostname;
}

export function serveRequest(values: Arguments<typeof SERVER_FLAGS>["values"], path = ""): ServeRequest {
  const { port, host, json = false } = values;
  if (port !== undefined && (!/^\d+$/.test(port) || Number(port) > 65_535)) {
    throw new UsageError(`--port is "${port}". Give a number from 1 to 65535, or 0 for any free port.`);
  }
  if (host === "") throw new UsageError("--host is empty. Give an address, or leave it out for 127.0.0.1.");
  const allowedHosts = (values["allow-host"] ?? []).map(hostName);
  return { port: port === undefined ? undefined : Number(port), host, allowedHosts, json, path };
}

/** The flags of `--mcp`. Null means stdio. */
export function parseMcpFlags(args: string[], configured: string): ServeRequest | null {
  const { transport = configured, ...values } = parseArguments(args, MCP_FLAGS).values;
  if (Object.hasOwn(PATHS, transport)) return serveRequest(values, PATHS[transport]);
  if (transport !== "stdio") throw new UsageError(`--transport is "${transport}". Give stdio, http or sse.`);
  const [stray] = Object.keys(values);
  if (stray) throw new UsageError(`--${stray} means nothing over stdio. Add --transport http or --transport sse.`);
  return null;
}
