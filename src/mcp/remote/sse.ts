import type { Transport } from "@modelcontextprotocol/sdk/shared/transport";
import { Hono } from "hono";
import type { App } from "../../app.ts";
import { FridayError } from "../../model/errors.ts";
import { type Connection, readJson } from "../../web/request.ts";
import { eventStream } from "../../web/stream.ts";
import { isMessage, openSession, type SessionMemory } from "../session.ts";
import { sessionOptions, unknownSession } from "./admit.ts";

/** A client that reconnects does not say `initialize` again. Asking it for roots beats choosing the wrong project. */
const RECONNECTED: SessionMemory = { capabilities: { roots: {} }, subscriptions: [] };

/** MCP's older HTTP+SSE transport. The SDK's own needs `node:http`. */
export function sseRoutes(app: App, stopping: AbortSignal): Hono<Connection> {
  const transports = new Map<string, Transport>();

  return new Hono<Connection>()
    .get("/", (c) => {
      const [id, options] = [crypto.randomUUID(), sessionOptions(app, c)];
      return eventStream(c, stopping, async (send) => {
        const transport: Transport = {
          start: () => Promise.resolve(),
          close: () => Promise.resolve(transport.onclose?.()),
          send: (message) => Promise.resolve(send({ event: "message", data: JSON.stringify(message) })),
        };
        await openSession(transport, { ...options, memory: RECONNECTED });
        transports.set(id, transport);
        send({ event: "endpoint", retry: 1_000, data: `${c.req.path}?session=${id}` });
        return {
          [Symbol.dispose]() {
            transports.delete(id);
            void transport.close();
          },
        };
      });
    })
    .post("/", async (c) => {
      const transport = transports.get(c.req.query("session") ?? "");
      if (!transport) throw unknownSession();
      const message = await readJson(c);
      if (!isMessage(message)) throw new FridayError("invalid", "The body is not a JSON-RPC 2.0 message.");
      transport.onmessage?.(message);
      return c.body(null, 202);
    });
}
