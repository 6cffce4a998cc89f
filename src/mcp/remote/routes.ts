import type { Hono } from "hono";
import type { App } from "../../app.ts";
import type { Connection } from "../../web/request.ts";
import { sseRoutes } from "./sse.ts";
import { streamableRoutes } from "./streamable.ts";

/** MCP's two transports over HTTP, by the path at which a server mounts each. */
export function mcpRoutes(app: App, stopping: AbortSignal): Record<string, Hono<Connection>> {
  return { "/mcp": streamableRoutes(app, stopping), "/sse": sseRoutes(app, stopping) };
}
