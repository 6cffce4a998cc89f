/** The addresses that the tests' own network namespace has besides its loopback. Nothing sent to them leaves it. */
export const PUBLIC_ADDRESS = "11.0.0.1";
export const PRIVATE_ADDRESS = "10.77.0.1";
/** Where that namespace sends the names that its hosts file lacks. */
export const RESOLVER_ADDRESS = "127.0.0.53";

export const DECOY_HOSTS = [
  `${PUBLIC_ADDRESS} allowed.test other.test locked.test setup.test a.wild.test`,
  `${PRIVATE_ADDRESS} rebound.test mirror.test files.mirror.test db.internal`,
  "127.0.0.1 loop.test",
].join("\n");

/** An HTTP server that notes each request. It can be started only in that namespace. */
export function startDecoy(
  hostname: string,
  answer: (request: Request) => Response | Promise<Response> = () => new Response("reached"),
  options: { port?: number; cert?: string; key?: string } = {},
) {
  const requests: string[] = [];
  const closing = new AbortController();
  const server = Deno.serve({ hostname, port: 0, ...options, signal: closing.signal, onListen() {} }, (request) => {
    requests.push(request.url);
    return answer(request);
  });
  const { port } = server.addr;
  return {
    port,
    requests,
    url: (name = hostname) => `http://${name}:${port}/`,
    [Symbol.dispose]: () => closing.abort(),
  };
}
