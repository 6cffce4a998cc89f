import type { MODEL_APIS } from "../config/sections/llm.ts";
import type { Settings } from "../config/settings.ts";
import { LlmError } from "../sdk/llm.ts";
import type { Environment } from "../system/environment.ts";

type Api = typeof MODEL_APIS[number];

/** Where a request goes. All but `model` comes from the person's settings, never from an agent. */
export interface Endpoint {
  provider: string;
  model: string;
  api: Api;
  baseUrl: string;
  apiKey: string | undefined;
  /** Where the person sets this provider's key. */
  keyHint: string;
  stream: boolean;
}

/** An agent's own choice of model, and its profile's variables. */
export interface ModelDefaults {
  provider?: string | null;
  model?: string | null;
  env?: Environment;
}

interface BuiltIn {
  api: Api;
  baseUrl: string;
  urlVariable: string;
  keyVariables: string[];
  model?: string;
  /** Matches the bare names of its models. */
  family?: RegExp;
}

/** In the order in which they are tried for a key. */
const BUILT_IN = new Map<string, BuiltIn>(Object.entries({
  anthropic: {
    api: "anthropic",
    baseUrl: "https://api.anthropic.com/v1",
    urlVariable: "ANTHROPIC_BASE_URL",
    keyVariables: ["ANTHROPIC_API_KEY"],
    model: "claude-sonnet-5-6",
    family: /^claude-/,
  },
  openai: {
    api: "responses",
    baseUrl: "https://api.openai.com/v1",
    urlVariable: "OPENAI_BASE_URL",
    keyVariables: ["OPENAI_API_KEY"],
    model: "gpt-6.2-sol",
    family: /^(gpt-|o\d)/,
  },
  google: {
    api: "google",
    baseUrl: "https://generativelanguage.googleapis.com/v1beta",
    urlVariable: "GOOGLE_GEMINI_BASE_URL",
    keyVariables: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"],
    model: "gemini-pro-latest",
    family: /^gemini-/,
  },
  ollama: { api: "chat", baseUrl: "http://127.0.0.1:11434/v1", urlVariable: "OLLAMA_BASE_URL", keyVariables: [] },
}));

/** The variables from which models' keys are read. */
export const MODEL_KEY_VARIABLES: string[] = [...BUILT_IN.values()].flatMap(({ keyVariables }) => keyVariables);

const NO_MODEL = "No model is set up. Set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, " +
  'or name a model in the config, such as {"llm": {"model": "ollama:qwen3-coder"}}.';

/** Vendors' own tools take a base URL without the version, and the AI SDK takes one with it. */
function withVersion(baseUrl: string, api: Api): string {
  const base = baseUrl.replace(/\/+$/, "");
  const bare = api === "anthropic" ? !base.endsWith("/v1") : URL.parse(base)?.pathname === "/";
  return bare ? `${base}/${api === "google" ? "v1beta" : "v1"}` : base;
}

/** The built-in providers, then the configured ones. */
export function providerNames({ config }: Settings): string[] {
  return [...new Set([...BUILT_IN.keys(), ...Object.keys(config.llm.providers)])];
}

/**
 * Picks the model: the one `wanted`, else the agent's, else the configured one, else that of the first provider with a
 * key. Throws an `LlmError` that says what to set.
 */
export function chooseModel(settings: Settings, defaults: ModelDefaults, wanted?: string | null): Endpoint {
  const { model: configured, providers } = settings.config.llm;
  const env = { ...settings.env, ...defaults.env };
  const names = providerNames(settings);
  const keyOf = (name: string): string | undefined =>
    [providers[name]?.apiKey, ...BUILT_IN.get(name)?.keyVariables.map((key) => env[key]) ?? []].find(Boolean)?.trim();
  const prefixOf = (text?: string | null): string | undefined => names.find((name) => text?.startsWith(`${name}:`));

  const suits = !defaults.provider || defaults.provider === (prefixOf(configured) ?? defaults.provider);
  const asked = wanted || defaults.model || (suits ? configured : undefined);
  const prefix = prefixOf(asked);
  const implied = defaults.provider ?? prefixOf(defaults.model);
  // A bare name may hold a colon too, as Ollama's `qwen3:8b` does.
  const mistyped = !prefix && !implied && !prefixOf(configured) && asked?.includes(":")
    ? asked.split(":")[0]
    : undefined;
  const provider = prefix ?? implied ?? mistyped ??
    names.find((name) => BUILT_IN.get(name)?.family?.test(asked ?? "") && (keyOf(name) || !prefixOf(configured))) ??
    prefixOf(configured) ?? names.find(keyOf);
  if (provider === undefined) throw new LlmError(NO_MODEL, "auth");

  const builtIn = BUILT_IN.get(provider);
  const ownUrl = providers[provider]?.baseUrl ?? (builtIn && env[builtIn.urlVariable] || undefined);
  const baseUrl = ownUrl ?? builtIn?.baseUrl;
  if (baseUrl === undefined) {
    const known = [...BUILT_IN.keys()].join(", ");
    throw new LlmError(`Unknown model provider "${provider}". Use ${known}, or set llm.providers.${provider}.baseUrl.`);
  }
  const model = (prefix ? asked?.slice(prefix.length + 1) : asked) || builtIn?.model;
  if (!model) throw new LlmError(`No model is named for ${provider}. Set llm.model to "${provider}:MODEL".`);
  // Google takes the name as part of the request's path.
  if (!/^[\w@][\w@.:/+=[\]-]*$/.test(model) || model.includes("..")) {
    throw new LlmError(`"${model}" is not the name of a model. Write it as provider:model.`);
  }
  const apiKey = keyOf(provider);
  const keyHint = [...builtIn?.keyVariables.slice(0, 1) ?? [], `llm.providers.${provider}.apiKey`].join(" or ");
  if (!apiKey && !ownUrl && builtIn?.keyVariables.length) {
    throw new LlmError(`There is no key for ${provider}:${model}. Set ${keyHint}.`, "auth");
  }
  // Of the servers that stand in for OpenAI, all have Chat Completions and few have Responses. But from GPT-6 on,
  // some of OpenAI's own models need Responses to call tools.
  const standIn = builtIn?.api === "responses" && ownUrl && !/^gpt-[6-9]/.test(model);
  const api = providers[provider]?.api ?? (standIn ? "chat" : builtIn?.api ?? "chat");
  const stream = providers[provider]?.stream ?? true;
  return { provider, model, api, baseUrl: withVersion(baseUrl, api), apiKey, keyHint, stream };
}
