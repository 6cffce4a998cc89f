import { type LanguageModel, type LanguageModelMiddleware, simulateStreamingMiddleware, wrapLanguageModel } from "ai";
import * as z from "zod";
import { SPENT } from "./llm_failure.ts";
import type { Endpoint } from "./providers.ts";

type Model = Exclude<LanguageModel, string>;

interface ModelOptions {
  /** Whether to ask the server for a stream. The model gives one either way. */
  stream: boolean;
  /** Changes the JSON of a request on its way out. */
  rewrite?(body: string): string;
  /** Hears of every part of a stream, also of one that only keeps the connection alive. */
  onData(): void;
}

const LoadedModels = z.object({
  models: z.array(z.object({ name: z.string(), context_length: z.number().optional() })),
});

async function providerModel({ provider, model, api, baseUrl, apiKey }: Endpoint, send: typeof fetch): Promise<Model> {
  // With no key at all, the AI SDK would take the vendor's from the environment and send it to this endpoint.
  const options = { baseURL: baseUrl, apiKey: apiKey ?? "none", fetch: send };
  if (api === "anthropic") return (await import("@ai-sdk/anthropic")).createAnthropic(options)(model);
  if (api === "google") return (await import("@ai-sdk/google")).createGoogleGenerativeAI(options)(model);
  if (api === "responses") return (await import("@ai-sdk/openai")).createOpenAI(options).responses(model);
  if (provider === "openai") return (await import("@ai-sdk/openai")).createOpenAI(options).chat(model);
  const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
  const features = { supportsStructuredOutputs: true, includeUsage: true };
  return createOpenAICompatible({ ...options, ...features, apiKey, name: provider })(model);
}

/** The AI SDK's model for `endpoint`, for one request. */
export async function loadModel(endpoint: Endpoint, { stream, rewrite, onData }: ModelOptions): Promise<Model> {
  let streaming = stream;
  /** The answer of a server that was asked for a stream, and sent it in one piece. */
  let whole: Response | undefined;

  const send: typeof fetch = async (input, init) => {
    if (whole) {
      const response = whole;
      whole = undefined;
      return response;
    }
    const body = rewrite && typeof init?.body === "string" ? rewrite(init.body) : init?.body;
    // A redirect would take the key along.
    const response = await fetch(input, { ...init, body, redirect: "manual" });
    const { status, headers } = response;
    if (status === 429) {
      // A spent quota gets a status that is not retried.
      const text = await response.text();
      return new Response(text, { status: SPENT.test(text) ? 402 : 429, headers });
    }
    if (!response.ok || !response.body || !streaming) return response;
    if (headers.get("content-type")?.includes("application/json")) {
      [whole, streaming] = [response, false];
      throw new Error("The answer is not a stream.");
    }
    const watch = new TransformStream<Uint8Array, Uint8Array>({
      transform(bytes, controller) {
        onData();
        controller.enqueue(bytes);
      },
    });
    return new Response(response.body.pipeThrough(watch), { status, headers });
  };

  const wrapStream: LanguageModelMiddleware["wrapStream"] = async (call) => {
    try {
      if (streaming) return await call.doStream();
    } catch (error) {
      if (!whole) throw error;
    }
    return await simulateStreamingMiddleware().wrapStream!(call);
  };
  return wrapLanguageModel({ model: await providerModel(endpoint, send), middleware: { wrapStream } });
}

/**
 * The context with which Ollama has loaded the model; undefined for any other server. Ollama cuts a longer prompt
 * without a word, and its OpenAI endpoint has no way to ask for more.
 */
export async function ollamaContext({ provider, model, baseUrl, apiKey }: Endpoint): Promise<number | undefined> {
  if (provider !== "ollama" && URL.parse(baseUrl)?.port !== "11434") return undefined;
  const listing = await fetch(`${baseUrl.replace(/\/v1$/, "")}/api/ps`, {
    headers: apiKey ? { authorization: `Bearer ${apiKey}` } : {},
    redirect: "manual",
    signal: AbortSignal.timeout(5_000),
  }).then((response) => response.json()).catch(() => null);
  const names = [model, `${model}:latest`].map((name) => name.toLowerCase());
  const loaded = LoadedModels.safeParse(listing).data?.models.find(({ name }) => names.includes(name.toLowerCase()));
  return loaded?.context_length || undefined;
}
