import * as z from "zod";
import type { Transcript } from "./transcript.ts";
import type { Reader } from "./vendor.ts";

const id = z.string();
const text = z.string().catch("");
const Tokens = z.object({
  input_tokens: z.number(),
  output_tokens: z.number(),
  cached_input_tokens: z.number().catch(0),
})
  .transform(({ cached_input_tokens, ...tokens }) => ({ ...tokens, cache_read_tokens: cached_input_tokens }));
const Item = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["agent_message", "reasoning"]), text }),
  z.object({ type: z.literal("error"), message: text }),
  z.object({ type: z.literal("command_execution"), id, status: text, command: text, aggregated_output: text }),
  z.object({ type: z.literal("file_change"), id, status: text, changes: z.unknown() }),
  z.object({ type: z.literal("web_search"), id, query: text }),
  z.object({
    type: z.literal("mcp_tool_call"),
    id,
    status: text,
    server: text,
    tool: text,
    arguments: z.unknown(),
    result: z.object({ content: z.array(z.object({ text })) }).nullish(),
    error: z.object({ message: text }).nullish(),
  }),
]);
const Event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("thread.started"), thread_id: id }),
  z.object({ type: z.enum(["item.started", "item.completed"]), item: Item }),
  z.object({ type: z.literal("error"), message: text }),
  z.object({ type: z.literal("turn.completed"), usage: Tokens.optional() }),
  z.object({ type: z.literal("turn.failed"), error: z.object({ message: text }) }),
]);
const TokenCount = z.object({ payload: z.object({ info: z.object({ total_token_usage: Tokens }) }) });

function readItem(item: z.output<typeof Item>, done: boolean, transcript: Transcript): void {
  // Some items appear only once they are complete.
  const tool = (call: { id: string; status?: string }, name: string, input: unknown, output: string): void => {
    transcript.call(call.id, name, input);
    if (done) transcript.result(call.id, output, (call.status ?? "completed") !== "completed");
  };
  switch (item.type) {
    case "agent_message":
    case "reasoning":
      return done ? transcript.say(item.type === "reasoning" ? "reasoning" : "message", item.text) : undefined;
    case "error":
      return transcript.say("progress", item.message);
    case "command_execution":
      if (item.status === "declined") transcript.deny("shell");
      return tool(item, "shell", { command: item.command }, item.aggregated_output);
    case "file_change":
      return tool(item, "apply_patch", item.changes, item.status);
    case "web_search":
      return tool(item, "web_search", { query: item.query }, "");
    case "mcp_tool_call": {
      const output = item.error?.message ?? item.result?.content.map((part) => part.text).join("\n") ?? "";
      return tool(item, `mcp__${item.server}__${item.tool}`, item.arguments, output);
    }
  }
}

export function readCodexStream(transcript: Transcript): Reader {
  return {
    event(line: unknown): void {
      const event = Event.safeParse(line).data;
      switch (event?.type) {
        case "thread.started":
          return transcript.session(event.thread_id);
        case "item.started":
        case "item.completed":
          return readItem(event.item, event.type === "item.completed", transcript);
        case "error": {
          const [, attempt, cause] = /^Reconnecting\D*(\d+)\S* \((.*)\)$/s.exec(event.message) ?? [];
          return cause === undefined
            ? transcript.say("error", event.message)
            : transcript.retry(cause, Number(attempt));
        }
        case "turn.completed":
          if (event.usage) transcript.usedInAll(event.usage);
          return transcript.succeed();
        case "turn.failed":
          return transcript.fail(event.error.message);
      }
    },
    record(line: unknown): void {
      const usage = TokenCount.safeParse(line).data?.payload.info.total_token_usage;
      if (usage) transcript.usedInAll(usage);
    },
  };
}
