import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ListRootsRequestSchema, ResourceUpdatedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { toolCalls } from "./connection.ts";
import { sh } from "./shell_agents.ts";
import type { Answer } from "./world.ts";

export const bearer = (token: string) => ({ Authorization: `Bearer ${token}` });

export function newClient(capabilities = {}) {
  return new Client({ name: "tests", version: "1.0.0" }, { capabilities });
}

/** A client whose roots are whatever `uris` holds when it is asked. */
export function clientWithRoots(uris: string[]) {
  const client = newClient({ roots: { listChanged: true } });
  client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: uris.map((uri) => ({ uri })) }));
  return client;
}

/** Connects to the `/mcp` or `/sse` at `url`. */
export async function connectTo(url: string, token: string, client = newClient()) {
  const reconnectionOptions = {
    initialReconnectionDelay: 50,
    maxReconnectionDelay: 50,
    reconnectionDelayGrowFactor: 1,
    maxRetries: 2_000,
  };
  const Transport = url.endsWith("/sse") ? SSEClientTransport : StreamableHTTPClientTransport;
  const transport = new Transport(new URL(url), { requestInit: { headers: bearer(token) }, reconnectionOptions });
  await client.connect(transport);
  return { client, ...toolCalls(client), [Symbol.asyncDispose]: () => client.close() };
}

/** The URIs that the client is told have changed, as they come. */
export function updatesOf(client: Client): string[] {
  const uris: string[] = [];
  client.setNotificationHandler(ResourceUpdatedNotificationSchema, ({ params }) => void uris.push(params.uri));
  return uris;
}

export async function readJson(client: Client, uri: string): Promise<Answer> {
  const { contents }: Answer = await client.readResource({ uri });
  return JSON.parse(contents[0].text);
}

/** Prints a line, then waits until its worktree holds the file `go`. */
export const PATIENT = sh("echo first; until [ -e go ]; do sleep 0.05; done; rm go; echo second; sleep 600");

export const request = (id: number | string, method: string, params?: object) => ({
  jsonrpc: "2.0",
  id,
  method,
  params,
});

export const initialize = (protocolVersion = "2025-11-25") =>
  request("hello", "initialize", { protocolVersion, capabilities: {}, clientInfo: { name: "tests", version: "1" } });
