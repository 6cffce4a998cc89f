import * as z from "zod";
import { cachedTokens, type Usage } from "../../model/usage.ts";
import type { Transcript } from "./transcript.ts";
import type { Reader } from "./vendor.ts";

const count = z.number().nonnegative().catch(0);
const Tokens = z.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
});
const Block = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("thinking"), thinking: z.string() }),
  z.object({ type: z.literal("tool_use"), id: z.string(), name: z.string(), input: z.unknown() }),
  z.object({
    type: z.literal("tool_result"),
    tool_use_id: z.string(),
    content: z.union([z.string(), z.array(z.object({ type: z.string(), text: z.string().optional() }))]).catch(""),
    is_error: z.boolean().catch(false),
  }),
]);
const Event = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("system"),
    subtype: z.string(),
    session_id: z.string().catch(""),
    attempt: count,
    retry_delay_ms: count,
    error_status: z.number().nullish(),
    error: z.string().catch(""),
  }),
  z.object({
    type: z.enum(["assistant", "user"]),
    error: z.string().optional(),
    message: z.object({
      id: z.string().catch(""),
      content: z.array(Block.nullable().catch(null)),
      usage: Tokens.nullish(),
    }),
  }),
  z.object({
    type: z.literal("result"),
    subtype: z.string().catch(""),
    is_error: z.boolean().catch(false),
    result: z.string().optional(),
    errors: z.array(z.string()).catch([]),
    error: z.object({ message: z.string() }).optional().catch(undefined),
    total_cost_usd: z.number().optional(),
    usage: Tokens.nullish(),
    permission_denials: z.array(z.object({ tool_name: z.string() })).catch([]),
  }),
]);

/**
 * Claude Code's stream, which Qwen Code's follows. `claude` reports a cost, which is a guess for `glm`. `qwen` counts
 * cached tokens within its input, and its last count covers the whole conversation.
 */
export function readClaudeStream(transcript: Transcript, dialect: "claude" | "glm" | "qwen"): Reader {
  let errorClass = "";
  const usageOf = (tokens: z.output<typeof Tokens>): Usage => {
    const cached = dialect === "qwen" ? 0 : tokens.cache_read_input_tokens + tokens.cache_creation_input_tokens;
    return {
      input_tokens: tokens.input_tokens + cached,
      output_tokens: tokens.output_tokens,
      ...cachedTokens(tokens.cache_read_input_tokens, tokens.cache_creation_input_tokens),
      cost_usd: null,
    };
  };
  const readBlock = (block: z.output<typeof Block> | null, byModel: boolean): void => {
    if (block?.type === "text" && byModel) {
      transcript.say(block.text.startsWith("[API Error: ") ? "error" : "message", block.text);
    }
    if (block?.type === "thinking") transcript.say("reasoning", block.thinking);
    if (block?.type === "tool_use") transcript.call(block.id, block.name, block.input);
    if (block?.type === "tool_result") {
      const { content } = block;
      const text = typeof content === "string"
        ? content
        : content.map((part) => part.text ?? `[${part.type}]`).join("\n");
      transcript.result(block.tool_use_id, text, block.is_error);
    }
  };
  const readResult = (event: Extract<z.output<typeof Event>, { type: "result" }>): void => {
    if (event.usage && dialect === "qwen") transcript.usedInAll(usageOf(event.usage));
    else if (event.usage) {
      const total = dialect === "claude" ? event.total_cost_usd : undefined;
      const cost_usd = total === undefined ? null : Math.max(0, total - (transcript.earlier.cost_usd ?? 0));
      transcript.used({ ...usageOf(event.usage), cost_usd });
    }
    for (const { tool_name } of event.permission_denials) transcript.deny(tool_name);
    if (!event.is_error) return transcript.succeed(event.result);
    const report = event.error?.message ?? event.result ?? (event.errors.join("; ") || event.subtype);
    transcript.fail(report + errorClass, event.subtype === "error_max_budget_usd" ? "over_budget" : undefined);
  };

  return {
    event(line: unknown): void {
      const event = Event.safeParse(line).data;
      if (event === undefined) return;
      if (event.type === "result") return readResult(event);
      if (event.type === "system") {
        if (event.subtype === "init") transcript.session(event.session_id);
        if (event.subtype !== "api_retry") return;
        return transcript.retry(
          `${event.error_status ?? "no answer"} (${event.error})`,
          event.attempt,
          event.retry_delay_ms,
        );
      }
      // A failed request comes dressed as a message from the model.
      errorClass = event.error === undefined ? "" : ` (${event.error})`;
      if (event.error !== undefined) return;
      for (const block of event.message.content) readBlock(block, event.type === "assistant");
      if (event.message.usage) transcript.request(event.message.id, usageOf(event.message.usage));
    },
  };
}
