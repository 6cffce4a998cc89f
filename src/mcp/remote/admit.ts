import type { Context } from "hono";
import type { App } from "../../app.ts";
import { HttpRefusal } from "../../web/errors.ts";
import { callerFolder, type Connection } from "../../web/request.ts";
import { requireOffered } from "../offer.ts";
import type { SessionOptions } from "../session.ts";

/** What a new session for the caller of `c` starts with. Refuses if MCP is off. */
export function sessionOptions(app: App, c: Context<Connection>): SessionOptions {
  const offer = app.settings().config.mcp;
  requireOffered(offer, app.home.config);
  return { app, offer, cwd: callerFolder(c) };
}

export function unknownSession(): HttpRefusal {
  return new HttpRefusal(404, "not_found", "This MCP session has ended. Connect again.");
}
