import { Hono } from "hono";
import { etag } from "hono/etag";

/** Files by the path that they are served at. */
export type Assets = Record<string, { type: string; body: string }>;

/** Serves the dashboard's files. They hold no data, and a browser cannot send a token when it opens a page. */
export function assetRoutes(assets: Assets): Hono {
  const routes = new Hono();
  for (const [path, { type, body }] of Object.entries(assets)) {
    routes.get(path, etag(), (c) => c.body(body, 200, { "Content-Type": type, "Cache-Control": "no-cache" }));
  }
  return routes;
}
