import {
  extractJsonMiddleware,
  generateText,
  jsonSchema,
  type LanguageModel,
  type LanguageModelUsage,
  Output,
  type ToolSet,
  wrapLanguageModel,
} from "ai";
import * as z from "zod";
import type { Settings } from "../config/settings.ts";
import { LlmError, type LlmResponse } from "../sdk/llm.ts";
import { explainFailure, SPENT } from "./llm_failure.ts";
import { type CheckedRequest, parseRequest, replayable, toModelMessage } from "./llm_request.ts";
import { chooseModel, type Endpoint, type ModelDefaults } from "./providers.ts";

/** Follows no redirect, which would take the key along, and gives a spent quota a status that is not retried. */
const modelFetch: typeof fetch = async (input, init) => {
  const response = await fetch(input, { ...init, redirect: "manual" });
  if (response.status !== 429) return response;
  const body = await response.text();
  return new Response(body, { status: SPENT.test(body) ? 402 : 429, headers: response.headers });
};

async function loadModel({ provider, model, api, baseUrl, apiKey }: Endpoint): Promise<Exclude<LanguageModel, string>> {
  // With no key at all, the AI SDK would take the vendor's from the environment and send it to this endpoint.
  const options = { baseURL: baseUrl, apiKey: apiKey ?? "none", fetch: modelFetch };
  if (api === "anthropic") return (await import("@ai-sdk/anthropic")).createAnthropic(options)(model);
  if (api === "google") return (await import("@ai-sdk/google")).createGoogleGenerativeAI(options)(model);
  if (api === "responses") return (await import("@ai-sdk/openai")).createOpenAI(options).responses(model);
  if (provider === "openai") return (await import("@ai-sdk/openai")).createOpenAI(options).chat(model);
  const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
  return createOpenAICompatible({ ...options, apiKey, name: provider, supportsStructuredOutputs: true })(model);
}

type ProviderOptions = NonNullable<CheckedRequest["provider_options"]>;

function withDefaults(options: ProviderOptions, { api, provider }: Endpoint): ProviderOptions {
  // OpenAI's strict mode refuses ordinary schemas, such as those with an optional field.
  const lax = { strictJsonSchema: false };
  if (api === "responses") return { ...options, openai: { ...lax, store: false, ...options.openai } };
  return api === "chat" ? { ...options, [provider]: { ...lax, ...options[provider] } } : options;
}

/** What the code fence in `text` holds, if there is one. No line of JSON can start with a backtick. */
function unfenced(text: string): string {
  return /^[ \t]*```(?:json)?(.*?)```[ \t]*$/ims.exec(text)?.[1] ?? text;
}

function checkObject(object: unknown, schema: Record<string, unknown>): unknown {
  const misfit = z.fromJSONSchema(schema).safeParse(object).error;
  if (misfit) throw new LlmError(`its object doesn't match the schema:\n${z.prettifyError(misfit)}`);
  return object;
}

interface GenerateOptions {
  settings: Settings;
  signal: AbortSignal;
  defaults: ModelDefaults;
  /** Hears of every answer that was paid for, also one whose object is then refused. */
  onUsage?(usage: LlmResponse["usage"]): void;
}

function tokensOf({ inputTokens = 0, outputTokens = 0 }: LanguageModelUsage): LlmResponse["usage"] {
  return { input_tokens: inputTokens, output_tokens: outputTokens };
}

/** Makes an agent's model request (an `LlmRequest`), with retries. Throws an `LlmError`. */
export async function generate(
  unchecked: unknown,
  { settings, signal, defaults, onUsage }: GenerateOptions,
): Promise<LlmResponse> {
  const request = parseRequest(unchecked);
  const endpoint = chooseModel(settings, defaults, request.model);
  const model = `${endpoint.provider}:${endpoint.model}`;
  const tools: ToolSet = Object.fromEntries((request.tools ?? []).map(({ name, description, input_schema }) => {
    return [name, {
      description,
      inputSchema: jsonSchema(input_schema),
      strict: endpoint.api === "responses" ? false : undefined,
    }];
  }));
  // The AI SDK would print its warnings on standard output, which may belong to a protocol.
  globalThis.AI_SDK_LOG_WARNINGS = false;
  try {
    const plain = await loadModel(endpoint);
    const result = await generateText({
      // Some models put an object in a code fence.
      model: request.schema
        ? wrapLanguageModel({ model: plain, middleware: extractJsonMiddleware({ transform: unfenced }) })
        : plain,
      messages: request.messages.map((message) => toModelMessage(message, model)),
      allowSystemInMessages: true,
      tools: request.tools?.length ? tools : undefined,
      output: request.schema ? Output.object({ schema: jsonSchema(request.schema) }) : undefined,
      maxOutputTokens: request.max_tokens ?? undefined,
      temperature: request.temperature ?? undefined,
      providerOptions: withDefaults(request.provider_options ?? {}, endpoint),
      maxRetries: settings.config.llm.retries,
      abortSignal: signal,
      onStepEnd: ({ usage }) => onUsage?.(tokensOf(usage)),
    });
    const { text, usage, finishReason, reasoningText = "" } = result;
    const calls = result.toolCalls.map(({ toolCallId, toolName, input }) => ({
      id: toolCallId,
      name: toolName,
      input,
    }));
    const parts = replayable(result.responseMessages.flatMap<unknown>(({ content }) => content));
    return {
      text,
      object: request.schema && calls.length === 0 ? checkObject(result.output, request.schema) : null,
      model,
      usage: tokensOf(usage),
      finish_reason: finishReason,
      reasoning: reasoningText,
      message: { role: "assistant", content: text, calls, replay: { model, parts } },
    };
  } catch (error) {
    throw explainFailure(error, endpoint);
  }
}
