import { Hono } from "hono";
import { FridayError } from "../model/errors.ts";
import { clip } from "../model/text.ts";
import type { App } from "../runs/app.ts";
import { createAccess } from "./access.ts";
import { apiRoutes } from "./api.ts";
import { assetRoutes } from "./assets.ts";
import { errorResponse } from "./errors.ts";
import { limitBody, protectPages, sameSiteOnly } from "./guards.ts";
import { hookRoutes } from "./hooks.ts";
import type { Connection } from "./request.ts";
import { sseRoutes } from "../mcp/remote/sse.ts";
import { streamableRoutes } from "../mcp/remote/streamable.ts";

export interface RouteOptions {
  token: string;
  /** The names that a request's Host may hold. */
  hostNames: string[];
  /** Ends the streams. */
  stopping: AbortSignal;
}

/** Every route of the server, behind its guards. */
export function createRoutes(app: App, { token, hostNames, stopping }: RouteOptions): Hono<Connection> {
  const access = createAccess(token, app.home.token);
  return new Hono<Connection>()
    .use(async (c, next) => {
      await next();
      app.log.debug(`http ${c.req.method} ${clip(c.req.path, 200)} ${c.res.status}`);
    })
    .use(protectPages(), sameSiteOnly(hostNames))
    .route("/auth", access.routes)
    .use("/api/*", access.programsAndBrowsers, limitBody())
    .route("/api", apiRoutes(app, stopping))
    .use("/mcp", access.programs, limitBody())
    .route("/mcp", streamableRoutes(app, stopping))
    .use("/sse", access.programs, limitBody())
    .route("/sse", sseRoutes(app, stopping))
    .route("/hooks", hookRoutes(app))
    .route("/", assetRoutes())
    .notFound(({ req }) => {
      const routes = "The routes are /, /mcp, /sse, POST /api/<operation> and POST /hooks/<trigger>.";
      throw new FridayError("not_found", `There is no ${req.method} ${clip(req.path, 200)}. ${routes}`);
    })
    .onError((error) => errorResponse(error, app.masker));
}
