import { Buffer } from "node:buffer";
import type { lookup } from "node:dns";
import { Agent, type IncomingMessage } from "node:http";
import { connect, type Socket } from "node:net";
import { type PrepareRequestFunctionOpts, type PrepareRequestFunctionResult, RequestError, Server } from "proxy-chain";
import { canonicalName, formatHost } from "../../config/hosts.ts";
import { messageOf } from "../../model/errors.ts";
import { pinnedLookup } from "../../system/addresses.ts";
import { type Gate, Refusal } from "./gate.ts";
import type { Target } from "./rules.ts";

/** Takes the connections that a run's processes make to the outside. */
export interface Proxy extends Disposable {
  /** Serves a client of the HTTP proxy. */
  serve(socket: Socket): void;
  /** Joins a client that knows of no proxy to `target`. */
  forward(socket: Socket, target: Target): Promise<void>;
}

/** Has the request name its host only as it was checked: the next reader might take an odd spelling for another. */
function respell(request: IncomingMessage, target: Target, plain: boolean): void {
  if (!plain) return void (request.url = formatHost(target));
  const url = new URL(request.url ?? "");
  const { host } = url;
  url.hostname = target.name;
  request.url = url.origin + url.pathname + url.search;
  const { rawHeaders } = request;
  rawHeaders.forEach((name, index) => {
    if (index % 2 === 0 && name.toLowerCase() === "host") rawHeaders[index + 1] = host;
  });
}

/** Of a refused tunnel most clients show only the status line, so the reason goes there too. */
function refuse(socket: Socket, reason: string): void {
  const headers = `Content-Type: text/plain\r\nContent-Length: ${Buffer.byteLength(reason) + 1}\r\nConnection: close`;
  socket.resume().end(`HTTP/1.1 403 ${reason}\r\n${headers}\r\n\r\n${reason}\n`);
}

export function openProxy(gate: Gate): Proxy {
  // The default agent would obey this process's own HTTP_PROXY.
  const httpAgent = new Agent({ keepAlive: true, proxyEnv: {} } as ConstructorParameters<typeof Agent>[0]);
  const prepareRequestFunction = async (
    { request, hostname, port, isHttp: plain }: PrepareRequestFunctionOpts,
  ): Promise<PrepareRequestFunctionResult> => {
    const name = canonicalName(hostname);
    if (name === undefined || !port) throw new RequestError("That is no host and port.", 400);
    try {
      const route = await gate.route({ name, port }, { plain, client: request.headers["user-agent"] });
      respell(request, { name, port }, plain);
      if ("upstream" in route) return { upstreamProxyUrl: route.upstream, httpAgent };
      return { dnsLookup: pinnedLookup(route.addresses) as typeof lookup, httpAgent };
    } catch (error) {
      if (!(error instanceof Refusal)) throw new RequestError(`Cannot reach ${name}: ${messageOf(error)}`, 502);
      refuse(request.socket, error.message);
      await new Promise((closed) => request.socket.once("close", closed));
      throw new RequestError(error.message, 403);
    }
  };
  const proxy = new Server({ prepareRequestFunction });
  proxy.server.requestTimeout = 0; // An upload may take any time.
  return {
    serve: (socket) => void proxy.server.emit("connection", socket),
    async forward(socket, target) {
      const route = await gate.route(target, { direct: true }).catch(() => undefined);
      if (route === undefined || !("addresses" in route) || socket.destroyed) return void socket.destroy();
      const host = target.name.replace(/[[\]]/g, "");
      const options = { host, port: target.port, allowHalfOpen: true, noDelay: true, autoSelectFamily: true };
      const outside = connect({ ...options, lookup: pinnedLookup(route.addresses) });
      socket.allowHalfOpen = true;
      outside.on("error", () => socket.destroy());
      socket.on("close", () => outside.destroySoon());
      socket.pipe(outside).pipe(socket);
    },
    [Symbol.dispose]: () => httpAgent.destroy(),
  };
}
