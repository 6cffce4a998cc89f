import { Hono } from "hono";
import type { App } from "../app.ts";
import { FridayError } from "../model/errors.ts";
import { didYouMean } from "../model/suggest.ts";
import { clip } from "../model/text.ts";
import { CATALOG, findOperation } from "../operations/catalog.ts";
import { invoke } from "../operations/invoke.ts";
import type { Operation } from "../operations/operation.ts";
import { watchChanges } from "../store/changes.ts";
import { callerFolder, type Connection, readJson } from "../web/request.ts";
import { eventStream } from "../web/stream.ts";

function findCallable(name: string): Operation {
  const found = findOperation(name);
  if (found?.audience === "person") {
    throw new FridayError("denied", `${name} is only for a person. Run: friday-dev ${found.command?.words ?? name}`);
  }
  if (found) return found;
  const asked = clip(name, 200);
  throw new FridayError(
    "not_found",
    `There is no operation "${asked}".${didYouMean(asked, CATALOG.map((each) => each.name))}`,
  );
}

/** The catalog as `POST /<operation>`, and the store's changes as `GET /events`. */
export function apiRoutes(app: App, stopping: AbortSignal): Hono<Connection> {
  return new Hono<Connection>()
    .get("/events", (c) => {
      const { store } = app;
      return eventStream(c, stopping, (send) => {
        const watch = watchChanges(store, (changes) => send({ event: "change", data: JSON.stringify(changes) }));
        send({ event: "ready", data: "{}" });
        return watch;
      });
    })
    .post("/:operation", async (c) => {
      const operation = findCallable(c.req.param("operation"));
      // Only a wait is given up for a caller who has left; a merge that has begun is seen through.
      const signal = operation.hints?.readOnly ? c.req.raw.signal : undefined;
      return c.json(await invoke(operation, await readJson(c), { app, cwd: callerFolder(c), signal }));
    });
}
