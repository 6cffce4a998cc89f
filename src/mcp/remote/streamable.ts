// @ts-types="@modelcontextprotocol/sdk/server/webStandardStreamableHttp"
import { WebStandardStreamableHTTPServerTransport as HttpTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
// @ts-types="@modelcontextprotocol/sdk/types"
import { CancelledNotificationSchema, LATEST_PROTOCOL_VERSION } from "@modelcontextprotocol/sdk/types.js";
import { type Context, Hono } from "hono";
import { openSession, type SessionMemory } from "../session.ts";
import { LIMITS } from "../../model/limits.ts";
import type { App } from "../../app.ts";
import { sessionOptions, unknownSession } from "./admit.ts";
import type { Connection } from "../../web/request.ts";
import { SavedSessions } from "./saved_sessions.ts";

/** Sessions with no open request that stay in memory. Older ones come back from disk when their client does. */
const MOST_IDLE = 32;

interface Session {
  transport: Promise<HttpTransport>;
  openRequests: number;
}

/** The SDK's transport accepts a session id only after it has seen an `initialize`. */
async function replayHandshake(transport: HttpTransport, url: string, { capabilities }: SessionMemory): Promise<void> {
  const params = {
    protocolVersion: LATEST_PROTOCOL_VERSION,
    capabilities,
    clientInfo: { name: "resumed", version: "" },
  };
  const headers = { "Accept": "application/json, text/event-stream", "Content-Type": "application/json" };
  const parsedBody = { jsonrpc: "2.0", id: "resume", method: "initialize", params };
  await (await transport.handleRequest(new Request(url, { method: "POST", headers }), { parsedBody })).text();
}

/** MCP's Streamable HTTP transport. */
export function streamableRoutes(app: App, stopping: AbortSignal): Hono<Connection> {
  const saved = new SavedSessions(app);
  /** In order of last use. */
  const sessions = new Map<string, Session>();

  async function start(c: Context<Connection>, id: string, memory?: SessionMemory): Promise<HttpTransport> {
    const transport = new HttpTransport({
      sessionIdGenerator: () => id,
      maxRequestBodySize: LIMITS.requestBytes,
      onsessionclosed() {
        sessions.delete(id);
        saved.remove(id);
      },
    });
    // A cancelled request gets no answer, so nothing else would end its stream.
    transport.onmessage = (message) => {
      if (!("method" in message) || message.method !== "notifications/cancelled") return;
      const requestId = CancelledNotificationSchema.safeParse(message).data?.params.requestId;
      if (requestId !== undefined) transport.closeSSEStream(requestId);
    };
    await openSession(transport, { ...sessionOptions(app, c), memory, remember: (latest) => saved.save(id, latest) });
    if (memory) await replayHandshake(transport, c.req.url, memory);
    return transport;
  }

  function close(id: string): void {
    sessions.get(id)?.transport.then((transport) => transport.close(), () => {});
    sessions.delete(id);
  }

  function release(session: Session): void {
    session.openRequests--;
    const idle = [...sessions].filter(([, { openRequests }]) => openRequests === 0);
    for (const [id] of idle.slice(0, -MOST_IDLE)) close(id);
  }

  stopping.addEventListener("abort", () => [...sessions.keys()].forEach(close));

  return new Hono<Connection>().all("/", async (c) => {
    const claimed = c.req.header("Mcp-Session-Id");
    const id = claimed ?? crypto.randomUUID();
    let session = sessions.get(id);
    if (!session) {
      const memory = claimed === undefined ? undefined : saved.load(id);
      if (claimed !== undefined && !memory) throw unknownSession();
      session = { transport: start(c, id, memory), openRequests: 0 };
      session.transport.catch(() => sessions.delete(id));
    }
    sessions.delete(id);
    sessions.set(id, session);
    session.openRequests++;
    const over = release.bind(null, session);
    c.env.info.completed.then(over, over);
    return await (await session.transport).handleRequest(c.req.raw);
  });
}
