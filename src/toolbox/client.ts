// @ts-types="@modelcontextprotocol/sdk/client/index"
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
// @ts-types="@modelcontextprotocol/sdk/client/sse"
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
// @ts-types="@modelcontextprotocol/sdk/client/streamableHttp"
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport";
// @ts-types="@modelcontextprotocol/sdk/types"
import {
  CallToolResultSchema,
  ErrorCode,
  ListToolsResultSchema,
  McpError,
  type Tool,
} from "@modelcontextprotocol/sdk/types.js";
import type { ServerConfig } from "../config/sections/servers.ts";
import type { Settings } from "../config/settings.ts";
import { FridayError, messageOf } from "../model/errors.ts";
import { VERSION } from "../model/version.ts";
import type { Spawn } from "../system/process.ts";
import { protectingFetch } from "./exact_numbers.ts";
import type { ToolSource } from "./source.ts";
import { StdioTransport } from "./stdio_transport.ts";

export type Connection = ToolSource & AsyncDisposable;

const MOST_PAGES = 200;

function remoteTransport({ type, url = "", headers }: ServerConfig): Transport {
  const address = new URL(url);
  const sse = type === "sse" || (type === undefined && address.pathname.endsWith("/sse"));
  return new (sse ? SSEClientTransport : StreamableHTTPClientTransport)(address, {
    requestInit: { headers },
    fetch: protectingFetch,
  });
}

async function listTools(client: Client, timeout: number): Promise<Tool[]> {
  if (!client.getServerCapabilities()?.tools) return [];
  const tools = new Map<string, Tool>();
  const seen = new Set<string | undefined>();
  let cursor: string | undefined;
  while (!seen.has(cursor) && seen.size < MOST_PAGES) {
    seen.add(cursor);
    const page = await client.request({ method: "tools/list", params: { cursor } }, ListToolsResultSchema, { timeout });
    for (const tool of page.tools) tools.set(tool.name, tool);
    cursor = page.nextCursor || undefined;
  }
  return [...tools.values()];
}

/** When a remote server's stream breaks, the SDK leaves its calls waiting. Closing the client fails them. */
function closeWhenGone(client: Client): void {
  let asking = false;
  client.onerror = async () => {
    if (asking) return;
    asking = true;
    // An MCP error is an answer, or a server that is only busy.
    await client.ping().catch((error) => error instanceof McpError ? undefined : client.close());
    asking = false;
  };
}

/** Connects to a server and reads its tools. `spawn` is how to start it, or null if it is remote. */
export async function connectServer(
  server: ServerConfig,
  { spawn, settings, signal }: { spawn: Spawn | null; settings: Settings; signal: AbortSignal },
): Promise<Connection> {
  signal.throwIfAborted();
  const { serverMinutes, toolMinutes } = settings.config.timeouts;
  const stdio = spawn && new StdioTransport(spawn);
  const transport = stdio ?? remoteTransport(server);
  const client = new Client({ name: "friday-dev", version: VERSION });

  const failure = (action: string, error: unknown, limit: "serverMinutes" | "toolMinutes"): FridayError => {
    const seconds = Number((settings.config.timeouts[limit] * 60).toFixed(1));
    const late = error instanceof McpError && error.code === ErrorCode.RequestTimeout;
    const detail = error instanceof Error && error.cause && !stdio ? ` (${messageOf(error.cause)})` : "";
    const cause = signal.aborted
      ? "the run was stopped."
      : late
      ? `it timed out after ${seconds} s. If it needs longer, raise timeouts.${limit}.`
      : stdio?.exitCode === undefined
      ? messageOf(error) + detail
      : `it exited with status ${stdio.exitCode}.`;
    const chatter = late || stdio?.exitCode !== undefined ? stdio?.chatter.trim() : "";
    const printed = chatter ? ` It printed:\n${chatter}` : "";
    return new FridayError("unavailable", `MCP server "${server.name}" ${action}: ${cause}${printed}`);
  };
  const close = async (): Promise<void> => {
    const timer = setTimeout(() => void transport.close(), 1_000);
    if (transport instanceof StreamableHTTPClientTransport) await transport.terminateSession().catch(() => {});
    clearTimeout(timer);
    await transport.close();
  };

  // The SDK's own timeout does not cover the wait for an SSE server's first event.
  const giveUp = Promise.withResolvers<never>();
  const timeout = serverMinutes * 60_000;
  const timer = setTimeout(() => giveUp.reject(new McpError(ErrorCode.RequestTimeout, "timed out")), timeout);
  signal.addEventListener("abort", giveUp.reject);
  try {
    const start = client.connect(transport, { timeout }).then(() => listTools(client, timeout));
    const tools = await Promise.race([start, giveUp.promise]);
    if (!stdio) closeWhenGone(client);
    return {
      name: server.name,
      tools,
      async call(name, args, cancel) {
        // The SDK never removes its listener, so each call gets a signal of its own.
        const own = new AbortController();
        const abort = (): void => own.abort();
        cancel.addEventListener("abort", abort);
        try {
          const options = { signal: own.signal, timeout: toolMinutes * 60_000 };
          return await client.request(
            { method: "tools/call", params: { name, arguments: args } },
            CallToolResultSchema,
            options,
          );
        } catch (error) {
          throw failure(`failed in ${name}`, error, "toolMinutes");
        } finally {
          cancel.removeEventListener("abort", abort);
        }
      },
      [Symbol.asyncDispose]: close,
    };
  } catch (error) {
    const refusal = failure("did not start", error, "serverMinutes");
    await close();
    throw refusal;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", giveUp.reject);
  }
}
