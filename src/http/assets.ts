import { Hono } from "hono";
import { etag } from "hono/etag";
import { ASSETS } from "../dashboard/assets.static.ts";

/** Serves the dashboard's files. They hold no data, and a browser cannot send a token when it opens a page. */
export function assetRoutes(): Hono {
  const routes = new Hono();
  for (const [path, { type, body }] of Object.entries(ASSETS)) {
    routes.get(path, etag(), (c) => c.body(body, 200, { "Content-Type": type, "Cache-Control": "no-cache" }));
  }
  return routes;
}
