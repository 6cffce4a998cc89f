import type { Context } from "hono";
import { requireOffered } from "../offer.ts";
import type { SessionOptions } from "../session.ts";
import type { App } from "../../runs/app.ts";
import { HttpRefusal } from "../../http/errors.ts";
import { callerFolder, type Connection } from "../../http/request.ts";

/** What a new session for the caller of `c` starts with. Refuses if MCP is off. */
export function sessionOptions(app: App, c: Context<Connection>): SessionOptions {
  const offer = app.settings().config.mcp;
  requireOffered(offer, app.home.config);
  return { app, offer, cwd: callerFolder(c) };
}

export function unknownSession(): HttpRefusal {
  return new HttpRefusal(404, "not_found", "This MCP session has ended. Connect again.");
}
