import { LLMock } from "@copilotkit/aimock";
import { ConfigSchema } from "../../src/config/schema.ts";
import type { Settings } from "../../src/config/settings.ts";
import type { Home } from "../../src/system/home.ts";
import type { Answer } from "./connection.ts";
import { stopMock } from "./mock_server.ts";

/** Settings for code that reads only the config and the environment. */
export function plainSettings(config: object = {}, env: Record<string, string> = {}): Settings {
  const rest = { home: {} as Home, repository: null, trusted: false, notices: [], secrets: [] };
  return { ...rest, env, config: ConfigSchema.parse(config) };
}

/** A web server on a free loopback port, which records what it is asked. */
export function localServer(handler: (request: Request) => Response | Promise<Response>) {
  const requests: { url: string; method: string; headers: Headers; body: string }[] = [];
  const stop = new AbortController();
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, signal: stop.signal, onListen() {} }, async (request) => {
    requests.push({ url: request.url, method: request.method, headers: request.headers, body: await request.text() });
    return handler(request);
  });
  const { port } = server.addr;
  const dispose = () => (stop.abort(), server.finished);
  return { port, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}`, requests, [Symbol.asyncDispose]: dispose };
}

/** A model's answer that calls tools, each given as its name and its arguments. */
export function calls(...list: [string, object][]) {
  return { toolCalls: list.map(([name, input]) => ({ name, arguments: JSON.stringify(input) })) };
}

/**
 * A model that speaks every provider's protocol. `script` is its answers in order, or a function of the request.
 * `requests` has each request in the form of OpenAI's Chat Completions.
 */
export async function scriptedProvider(script: Answer[] | ((request: Answer) => Answer)) {
  const requests: Answer[] = [];
  const mock = new LLMock({ host: "127.0.0.1", port: 0, logLevel: "silent" });
  mock.addFixture({
    match: { predicate: () => true },
    response(request) {
      requests.push(request);
      const answer = Array.isArray(script) ? script[requests.length - 1] : script(request);
      return answer ?? { status: 400, error: { message: "The script has ended." } };
    },
  });
  const url = await mock.start();
  return {
    url,
    requests,
    paths: () => mock.getRequests().map(({ path }) => path),
    [Symbol.asyncDispose]: () => stopMock(mock),
  };
}

/** For each protocol, a model, the path that it is asked at, and the settings that point it at `url`. */
export const PROVIDERS = [
  { name: "anthropic", model: "claude-sonnet-4-6", path: /^\/v1\/messages/ },
  { name: "openai", model: "gpt-5.4", path: /^\/v1\/responses/, api: "responses" },
  { name: "google", model: "gemini-3.5-flash", path: /^\/v1beta\/models\/gemini-3.5-flash:streamGenerateContent/ },
  { name: "ollama", model: "qwen3:8b", path: /^\/v1\/chat\/completions/ },
].map(({ name, model, path, api }) => ({
  name,
  model: `${name}:${model}`,
  path,
  llm: (url: string, more: object = {}) => ({
    model: `${name}:${model}`,
    providers: { [name]: { baseUrl: url, apiKey: "dummy-key-0123456789", api } },
    ...more,
  }),
}));
