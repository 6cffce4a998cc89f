import { localServer, PROVIDERS, scriptedProvider } from "./tool_fixtures.ts";
import { type Answer, createWorld } from "./world.ts";

type Script = Parameters<typeof scriptedProvider>[0];
type Provider = { llm(url: string, more?: object): object };

/** Claude behind a router that speaks OpenAI's Chat Completions. */
export const ROUTER = {
  name: "router",
  llm: (url: string, more: object = {}) => ({
    model: "router:anthropic/claude-sonnet-4.6",
    providers: { router: { baseUrl: url } },
    ...more,
  }),
};

interface Options {
  provider?: Provider;
  config?: object;
  /** The `config` of friday's profile. */
  options?: object;
  files?: Record<string, string | Uint8Array>;
  /** Sees each request as it was sent, and may answer in the model's place. `body` is null for a GET. */
  server?(body: Answer, path: string): Response | undefined;
}

/** The results that the model is given in `request`. */
export function toolResults(request: Answer): string[] {
  return request.messages.filter(({ role }: Answer) => role === "tool").map(({ content }: Answer) => content);
}

export function asksForNotes(request: Answer): boolean {
  return JSON.stringify(request.messages).includes("go on from your notes");
}

/** A response of server-sent events. `events` may take its time, or throw to break the connection. */
export function eventStream(events: Iterable<object> | AsyncIterable<object>): Response {
  async function* lines(): AsyncGenerator<Uint8Array> {
    for await (const event of events) yield new TextEncoder().encode(`data: ${JSON.stringify(event)}\n\n`);
  }
  return new Response(ReadableStream.from(lines()), { headers: { "content-type": "text/event-stream" } });
}

/** One event of a streamed answer in Chat Completions. */
export function chatChunk(delta: object, finish_reason: string | null = null): object {
  return { choices: [{ index: 0, delta, finish_reason }] };
}

/** The scripted model's answer. In the Responses protocol it does not say why one is incomplete, as OpenAI does. */
async function forward(url: string, body: string): Promise<Response> {
  const response = await fetch(url, { method: "POST", body });
  const why = '$&,"incomplete_details":{"reason":"max_output_tokens"}';
  return new Response((await response.text()).replaceAll('"status":"incomplete"', why), response);
}

/**
 * A project with one task, and friday on a scripted model. `requests` has what reached the model, in one form for every
 * protocol, and `bodies` has every request as it was sent.
 */
export async function fridayOn(
  script: Script,
  { provider = PROVIDERS[3]!, config, options, files, server }: Options = {},
) {
  await using stack = new AsyncDisposableStack();
  const model = stack.use(await scriptedProvider(script));
  const bodies: string[] = [];
  const front: ReturnType<typeof localServer> = stack.use(localServer(({ url, method }) => {
    const { body } = front.requests.at(-1)!;
    const { pathname, search } = new URL(url);
    if (method !== "POST") return server?.(null, pathname) ?? new Response(null, { status: 404 });
    bodies.push(body);
    return server?.(JSON.parse(body), pathname) ?? forward(model.url + pathname + search, body);
  }));
  const settings = { llm: provider.llm(front.url, { retries: 1 }), agents: { friday: { config: options } }, ...config };
  const world = stack.use(await createWorld({ files, config: settings }));
  const mcp = await world.connect();
  const { id: task_id } = await mcp.call("create_task", { title: "Fix the sum" });
  const start = (more = {}): Promise<Answer> => mcp.call("run_agent", { task_id, agent: "friday", ...more });
  const run = async (more = {}): Promise<Answer> => await mcp.finish((await start(more)).id);
  const kept = stack.move();
  const { requests } = model;
  return { world, mcp, task_id, start, run, requests, bodies, [Symbol.asyncDispose]: () => kept.disposeAsync() };
}
