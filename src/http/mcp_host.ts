import type { Transport } from "@modelcontextprotocol/sdk/shared/transport";
import type { Context } from "hono";
import { requireOffered } from "../mcp/offer.ts";
import { openSession, type SessionMemory } from "../mcp/session.ts";
import { messageOf } from "../model/errors.ts";
import type { App } from "../runs/app.ts";
import { HttpRefusal } from "./errors.ts";
import { callerFolder, type Connection } from "./request.ts";
import { SavedSessions } from "./saved_sessions.ts";

/** What the two MCP transports share. */
export interface McpHost {
  saved: SavedSessions;
  stopping: AbortSignal;
  /** Refuses if MCP is off. Otherwise gives the function that starts a session for the caller of `c`. */
  admit(
    c: Context<Connection>,
  ): (transport: Transport, session: { id: string; memory?: SessionMemory }) => Promise<void>;
}

export function createMcpHost(app: App, stopping: AbortSignal): McpHost {
  const saved = new SavedSessions(app.home);
  function remember(id: string, memory: SessionMemory): void {
    try {
      saved.save(id, memory);
    } catch (error) {
      app.log.warn(`An MCP session will not outlast a restart: ${messageOf(error)}`);
    }
  }
  return {
    saved,
    stopping,
    admit(c) {
      const [offer, cwd] = [app.settings().config.mcp, callerFolder(c)];
      requireOffered(offer, app.home.config);
      return (transport, { id, memory }) =>
        openSession(transport, { app, cwd, offer, memory, remember: (latest) => remember(id, latest) });
    },
  };
}

export function unknownSession(): HttpRefusal {
  return new HttpRefusal(404, "not_found", "This MCP session has ended. Connect again.");
}
