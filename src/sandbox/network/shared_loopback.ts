import { createServer, type Server } from "node:net";
import { FridayError } from "../../model/errors.ts";
import { PROXY_PORT } from "./variables.ts";

/** The proxies of all runs listen on these, so that each run can be kept from the others', even from later ones. */
const PROXY_PORTS = Array.from({ length: 200 }, (_, index) => PROXY_PORT + index);

/** The ports in what `netstat -an` prints that something listens on. */
export function listeningPorts(table: string): number[] {
  return [...table.matchAll(/^tcp\S*\s+\d+\s+\d+\s+\S+[.:](\d+)\s+\S+\s+LISTEN/gm)].map(([, port]) => Number(port));
}

function listen(port: number): Promise<Server | undefined> {
  const server = createServer();
  return new Promise((done) =>
    server.once("error", () => done(undefined)).listen(port, "127.0.0.1", () => done(server))
  );
}

/**
 * The network on macOS, where a run shares the loopback with the whole machine. Its own servers must stay within its
 * reach, so what it is kept from is whatever was listening before it began.
 */
export async function openSharedLoopback(): Promise<{ server: Server; proxyPort: number; closedPorts: number[] }> {
  const { stdout } = await new Deno.Command("/usr/sbin/netstat", { args: ["-an", "-p", "tcp"] }).output();
  const taken = new Set([...listeningPorts(new TextDecoder().decode(stdout)), ...PROXY_PORTS]);
  for (const proxyPort of PROXY_PORTS) {
    const server = await listen(proxyPort);
    if (server) return { server, proxyPort, closedPorts: [...taken].filter((port) => port !== proxyPort) };
  }
  const ports = `${PROXY_PORT} to ${PROXY_PORTS.at(-1)}`;
  throw new FridayError(
    "unavailable",
    `Cannot start the run's proxy: ports ${ports} are taken. Lower maxConcurrentRuns.`,
  );
}
