import { clip } from "../../model/text.ts";
import type { LlmMessage } from "../../sdk/llm.ts";
import type { AgentContext } from "../../sdk/mod.ts";

/** On the low side, as it is for code. */
const CHARACTERS_PER_TOKEN = 3;

const ASK = `Above is the record of a coding agent's work. It is about to lose that record, and will go on from your \
notes. Write them: every request and constraint it was given, what it learned (with paths and names), what it changed, \
what it tried that failed, how the tests stand, and what remains to do. Be exact and brief.`;

function transcribe(message: LlmMessage): string {
  if (message.role === "tool") return `[${message.name} ${message.failed ? "failed" : "gave"}]\n${message.content}`;
  const calls = message.role === "assistant" ? message.calls ?? [] : [];
  const asked = calls.map(({ name, input }) => `\n[calls ${name}] ${JSON.stringify(input)}`);
  return `[${message.role}]\n${message.content}${asked.join("")}`;
}

export function estimateTokens(messages: LlmMessage[]): number {
  return Math.ceil(messages.reduce((sum, message) => sum + transcribe(message).length, 0) / CHARACTERS_PER_TOKEN);
}

/**
 * Replaces a conversation with one message: the prompt, the model's notes, and the latest steps. As plain text they
 * need no pairing of calls with results, and no signatures that an edited history would break.
 */
export async function condense(
  ctx: AgentContext,
  { prompt, messages, contextTokens }: { prompt: string; messages: LlmMessage[]; contextTokens: number },
): Promise<LlmMessage[]> {
  const room = contextTokens * CHARACTERS_PER_TOKEN;
  // Requests and earlier notes are kept whole for longer than tool output.
  const record = messages.map((message) => clip(transcribe(message), message.role === "user" ? room / 5 : 2_000));
  const { text } = await ctx.llm.generate([{
    role: "user",
    content: `${clip(record.join("\n\n"), room * 0.6)}\n\n${ASK}`,
  }]);
  const latest = messages.slice(1).slice(-6).map((message) => clip(transcribe(message), room / 30));
  const content = [
    prompt,
    "You have worked on this for a while. To save room, these notes replace that conversation:",
    clip(text, room / 10),
    "Its last steps, shortened:",
    ...latest,
    "Carry on from there.",
  ].join("\n\n");
  return [{ role: "user", content }];
}
