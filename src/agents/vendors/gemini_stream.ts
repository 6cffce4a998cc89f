import * as z from "zod";
import { LIMITS } from "../../model/limits.ts";
import type { Transcript } from "./transcript.ts";
import type { Reader } from "./vendor.ts";

const text = z.string().catch("");
const count = z.number().catch(0);
const Failure = z.object({ type: text, message: text }).optional();
const Event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("init"), session_id: text }),
  z.object({ type: z.literal("message"), role: text, content: text }),
  z.object({ type: z.literal("tool_use"), tool_id: text, tool_name: text, parameters: z.unknown() }),
  z.object({ type: z.literal("tool_result"), tool_id: text, status: text, output: text, error: Failure }),
  z.object({ type: z.literal("error"), message: text }),
  z.object({
    type: z.literal("result"),
    status: text,
    error: Failure,
    stats: z.object({ input_tokens: count, output_tokens: count, cached: count })
      .transform(({ cached, ...tokens }) => ({ ...tokens, cache_read_tokens: cached })).optional(),
  }),
]);
const Reply = z.object({
  id: z.string(),
  timestamp: z.string(),
  tokens: z.object({ input: count, output: count, cached: count }),
});

export function readGeminiStream(transcript: Transcript): Reader {
  let [words, tool, lastError] = ["", "", "it gave no reason"];
  const flush = (): void => {
    transcript.say("message", words);
    words = "";
  };
  return {
    event(line: unknown): void {
      const event = Event.safeParse(line).data;
      if (event?.type !== "message" || words.length > LIMITS.result) flush();
      switch (event?.type) {
        case "init":
          return transcript.session(event.session_id);
        case "message":
          if (event.role === "assistant") words += event.content;
          return;
        case "tool_use":
          tool = event.tool_name;
          return transcript.call(event.tool_id, tool, event.parameters);
        case "tool_result":
          if (/^(policy_violation|tool_not_registered)$/.test(event.error?.type ?? "")) transcript.deny(tool);
          return transcript.result(
            event.tool_id,
            event.output || (event.error?.message ?? ""),
            event.status !== "success",
          );
        case "error":
          lastError = event.message;
          return transcript.say("progress", event.message);
        case "result":
          if (event.stats) transcript.used({ ...event.stats, cost_usd: null });
          return event.status === "success" ? transcript.succeed() : transcript.fail(event.error?.message ?? lastError);
      }
    },
    stderr(line: string): void {
      const attempt = Number(/^Attempt (\d+) failed/.exec(line)?.[1]);
      // It waits about five seconds, then twice as long each time.
      if (attempt > 0) transcript.retry(line, attempt, 5000 * 2 ** (attempt - 1));
    },
    record(line: unknown): void {
      const reply = Reply.safeParse(line).data;
      if (reply === undefined || reply.timestamp < transcript.began) return;
      transcript.request(reply.id, {
        input_tokens: reply.tokens.input,
        output_tokens: reply.tokens.output,
        cache_read_tokens: reply.tokens.cached,
        cost_usd: null,
      });
    },
  };
}
