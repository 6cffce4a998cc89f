import type { Transport } from "@modelcontextprotocol/sdk/shared/transport";
import { Hono } from "hono";
import { isMessage } from "../mcp/session.ts";
import { FridayError } from "../model/errors.ts";
import { type McpHost, unknownSession } from "./mcp_host.ts";
import { type Connection, readJson } from "./request.ts";
import { eventStream } from "./stream.ts";

/** MCP's older HTTP+SSE transport. The SDK's own needs `node:http`. */
export function sseRoutes(host: McpHost): Hono<Connection> {
  const transports = new Map<string, Transport>();

  return new Hono<Connection>()
    .get("/", (c) => {
      const begin = host.admit(c);
      // A client that reconnects does not say `initialize` again, but it does repeat the last event's id.
      const last = c.req.header("Last-Event-ID") ?? "";
      const memory = host.saved.load(last);
      const id = memory ? last : crypto.randomUUID();
      return eventStream(c, host.stopping, async (send) => {
        const transport: Transport = {
          start: () => Promise.resolve(),
          close: () => Promise.resolve(transport.onclose?.()),
          send: (message) => Promise.resolve(send({ event: "message", data: JSON.stringify(message) })),
        };
        await begin(transport, { id, memory });
        transports.set(id, transport);
        send({ event: "endpoint", id, retry: 1_000, data: `${c.req.path}?session=${id}` });
        return {
          [Symbol.dispose]() {
            if (transports.get(id) === transport) transports.delete(id);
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
