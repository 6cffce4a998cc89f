/**
 * The MCP SDK reads a message with `JSON.parse`, which rounds a long id. So before it does, the structured content is
 * copied to a field of text, and `restoreNumbers` reads that afterwards. Text can also be masked without harm.
 */
import type { CallToolResult } from "@modelcontextprotocol/sdk/types";
import { createParser } from "eventsource-parser";
import { isJsonObject, mayChangeNumbers, parseExactly } from "../model/exact_json.ts";
import { ifPossible } from "../system/paths.ts";

const EXACT = "friday-dev/structuredContent";

/** The JSON-RPC message `json`, with the copy if it needs one. */
export function protectNumbers(json: string): string {
  if (!json.includes('"structuredContent"') || !mayChangeNumbers(json)) return json;
  const message = ifPossible(() => parseExactly(json));
  if (!isJsonObject(message) || !isJsonObject(message.result)) return json;
  message.result[EXACT] = JSON.stringify(message.result.structuredContent);
  return JSON.stringify(message);
}

/** `result` with structured content that `JSON.stringify` writes as the server did. */
export function restoreNumbers({ [EXACT]: text, ...result }: CallToolResult): CallToolResult {
  const exact = typeof text === "string" ? ifPossible(() => parseExactly(text)) : undefined;
  return isJsonObject(exact) ? { ...result, structuredContent: exact } : result;
}

function protectEvents(): TransformStream<string, string> {
  let parser: ReturnType<typeof createParser>;
  return new TransformStream({
    start(output): void {
      parser = createParser({
        onRetry: (delay) => output.enqueue(`retry: ${delay}\n`),
        onEvent({ id, event, data }): void {
          const fields = Object.entries({ id, event }).filter(([, value]) => value !== undefined);
          const lines = [...fields, ...protectNumbers(data).split("\n").map((line) => ["data", line])];
          output.enqueue(`${lines.map((field) => field.join(": ")).join("\n")}\n\n`);
        },
      });
    },
    transform: (text) => parser.feed(text),
  });
}

/** `fetch` for a remote server. It protects each message that comes back, alone or in a stream of events. */
export async function protectingFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init);
  const type = response.headers.get("content-type") ?? "";
  if (response.status !== 200 || response.body === null) return response;
  if (/json/i.test(type)) return new Response(protectNumbers(await response.text()), response);
  if (!/event-stream/i.test(type)) return response;
  const events = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(protectEvents());
  return new Response(events.pipeThrough(new TextEncoderStream()), response);
}
