import { APICallError, NoObjectGeneratedError, RetryError } from "ai";
import { messageOf } from "../model/errors.ts";
import { clip } from "../model/text.ts";
import { LlmError } from "../sdk/llm.ts";
import { Masker } from "../system/secrets.ts";
import type { Endpoint } from "./providers.ts";

/** A limit that waiting will not lift. */
export const SPENT = /insufficient_quota|credit balance|billing_error|usage limits?\b|spend limit|PerDay/i;
const BAD_KEY = /API_KEY_INVALID|API key (not valid|expired)/i;
const TOO_LONG = /context.(length|window|size|limit)|(prompt|input) is too long|exceeds the maximum number of tokens/i;

/** Turns what the AI SDK threw into an error with a reason and a remedy, and without the key. */
export function explainFailure(thrown: unknown, { provider, model, baseUrl, apiKey, keyHint }: Endpoint): LlmError {
  const error = RetryError.isInstance(thrown) ? thrown.lastError : thrown;
  const { statusCode: status, responseBody = "" } = APICallError.isInstance(error)
    ? error
    : {} as Partial<APICallError>;
  const detail = NoObjectGeneratedError.isInstance(error) ? ` It wrote: ${error.text}` : "";
  const said = clip(new Masker(apiKey ? [apiKey] : []).text((messageOf(error) || responseBody) + detail), 1_000);
  const tries = RetryError.isInstance(thrown) ? ` after ${thrown.errors.length} tries` : "";
  const failed = `${provider}:${model} failed${status ? ` with HTTP ${status}` : ""}${tries}: ${
    said.replace(/\.?$/, ".")
  }`;

  if (status === 402 || SPENT.test(responseBody)) {
    return new LlmError(`${failed} The quota is spent: add credit, or use another model.`, "rate_limited");
  }
  if (status === 429) return new LlmError(`${failed} Try again later, or give the agent a fallback.`, "rate_limited");
  if (status === 401 || status === 403 || BAD_KEY.test(responseBody)) {
    return new LlmError(`${failed} Check ${keyHint}.`, "auth");
  }
  if (status === 413 || TOO_LONG.test(responseBody)) return new LlmError(failed, "too_long");
  if (status === 404) return new LlmError(`${failed} Check the model's name and the provider's baseUrl.`);
  const unreached = APICallError.isInstance(error) && status === undefined;
  return new LlmError(unreached ? `${failed} Check that ${URL.parse(baseUrl)?.host} can be reached.` : failed);
}
