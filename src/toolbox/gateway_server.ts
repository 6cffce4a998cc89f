// @ts-types="@modelcontextprotocol/sdk/server/index"
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
// @ts-types="@modelcontextprotocol/sdk/server/webStandardStreamableHttp"
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
// @ts-types="@modelcontextprotocol/sdk/types"
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { LIMITS } from "../model/limits.ts";
import { VERSION } from "../model/version.ts";
import type { Router } from "./router.ts";

/** Answers one MCP request. There are no sessions, so each request gets a server of its own. */
export async function answer(request: Request, router: Router): Promise<Response> {
  const server = new Server({ name: "friday-dev", version: VERSION }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, async () => ({ tools: await router.list() }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }) => router.call(params.name, params.arguments ?? {}));
  const transport = new WebStandardStreamableHTTPServerTransport({
    enableJsonResponse: true,
    maxRequestBodySize: LIMITS.requestBytes,
  });
  await server.connect(transport);
  return await transport.handleRequest(request).finally(() => server.close());
}
