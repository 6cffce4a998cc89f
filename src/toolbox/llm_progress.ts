import type { TextStreamPart, ToolSet } from "ai";
import type { RunEvent } from "../model/event.ts";

const PARAGRAPH_MS = 2_000;
const PROGRESS_MS = 15_000;

/** Where the last whole paragraph of `text` ends, outside code fences. Zero if there is none. */
function paragraphsEnd(text: string): number {
  let [end, fenced] = [0, false];
  for (const { 0: found, index } of text.matchAll(/\n(?=\n)|^[ \t]*(?:```|~~~)/gm)) {
    if (found !== "\n") fenced = !fenced;
    else if (!fenced) end = index;
  }
  return end;
}

/** Shows in a run's log that an answer is arriving, which also keeps it from counting as silence. */
export class AnswerProgress {
  readonly #progressMs: number;
  #shownAt = performance.now();
  #doing = "thinking";
  #characters = 0;
  #pending: { type: "message" | "reasoning"; text: string } = { type: "message", text: "" };

  /** With `live` the words themselves are logged: a quick answer whole, a slow one by paragraphs. */
  constructor(private readonly options: { live: boolean; idleMs: number; onEvent?(event: RunEvent): void }) {
    this.#progressMs = Math.min(PROGRESS_MS, options.idleMs / 4);
  }

  add(part: TextStreamPart<ToolSet>): void {
    if (part.type === "tool-input-start") {
      this.flush();
      this.#doing = `writing a call of ${part.toolName}`;
    } else if (part.type === "tool-input-delta") this.#characters += part.delta.length;
    else if (part.type === "text-delta" || part.type === "reasoning-delta") {
      const type = part.type === "text-delta" ? "message" : "reasoning";
      if (type !== this.#pending.type) this.flush();
      if (this.options.live) this.#pending = { type, text: this.#pending.text + part.text };
      this.#doing = type === "message" ? "writing" : "thinking";
      this.#characters += part.text.length;
    }
  }

  /** The server sent something. */
  heard(): void {
    const quiet = (): number => performance.now() - this.#shownAt;
    if (quiet() >= Math.min(PARAGRAPH_MS, this.#progressMs)) this.flush(paragraphsEnd(this.#pending.text));
    if (quiet() < this.#progressMs) return;
    const amount = this.#characters > 0 ? ` (${this.#characters} characters so far)` : "";
    this.#show({ type: "progress", text: `The model is ${this.#doing}${amount}.` });
  }

  /** Logs the words that are held back, up to `end`. */
  flush(end: number = Infinity): void {
    const { type, text } = this.#pending;
    this.#pending = { type, text: text.slice(end) };
    const words = text.slice(0, end).replace(/^\n+/, "").trimEnd();
    if (words !== "") this.#show({ type, text: words });
  }

  #show(event: RunEvent): void {
    this.#shownAt = performance.now();
    this.options.onEvent?.(event);
  }
}
