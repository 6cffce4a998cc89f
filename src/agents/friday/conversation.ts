import { join } from "node:path";
import type { LlmMessage } from "../../sdk/llm.ts";
import { replaceFile } from "../../system/files.ts";

const FILE = "conversation.json";

export function saveConversation(stateDir: string, messages: LlmMessage[]): void {
  replaceFile(join(stateDir, FILE), JSON.stringify(messages));
}

/** The saved conversation, or null if there is none that can be read. Calls that a stop cut off get an answer. */
export function loadConversation(stateDir: string): LlmMessage[] | null {
  try {
    const messages: LlmMessage[] = JSON.parse(Deno.readTextFileSync(join(stateDir, FILE)));
    const last = messages.findLastIndex(({ role }) => role !== "tool");
    const asking = messages[last];
    const open = asking?.role === "assistant" ? asking.calls?.slice(messages.length - 1 - last) ?? [] : [];
    const content = "The run ended before this call gave a result. It may or may not have taken effect.";
    return [...messages, ...open.map(({ id, name }) => ({ role: "tool" as const, id, name, content, failed: true }))];
  } catch {
    return null;
  }
}
