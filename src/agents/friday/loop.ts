import { messageOf } from "../../model/errors.ts";
import { clip } from "../../model/text.ts";
import type { LlmCall, LlmMessage } from "../../sdk/llm.ts";
import { type AgentContext, type AgentResult, err, LlmError, ok, z } from "../../sdk/mod.ts";
import { condense, estimateTokens } from "./condense.ts";
import { loadConversation, saveConversation } from "./conversation.ts";
import { nestedInstructions, systemPrompt } from "./instructions.ts";
import { OUTPUT_LIMIT, type Tool } from "./tool.ts";
import { gatherTools } from "./toolset.ts";

export const OptionsSchema = z.strictObject({
  maxSteps: z.int().min(1).default(200),
  maxTokens: z.int().min(1).default(16_000),
  contextTokens: z.int().min(4_000).max(1_000_000).default(120_000),
  providerOptions: z.record(z.string(), z.record(z.string(), z.unknown()))
    .default({ anthropic: { cacheControl: { type: "ephemeral" } } }),
});

type Options = z.output<typeof OptionsSchema>;
type Answer = Awaited<ReturnType<AgentContext["llm"]["generate"]>>;

/** After so many equal steps in a row the model is told, and after twice as many the run fails. */
const REPEATS = 3;
const CARRY_ON = "Its work so far is kept, and a follow-up carries on from there.";

/** One turn of friday: it asks the model and carries out its calls, until the model answers without one. */
export class Loop {
  #messages: LlmMessage[] = [];
  #tools: Tool[] = [];
  #system = "";
  #contextTokens: number;
  /** By how much the provider's last count was above our estimate: the system prompt, the tools, denser text. */
  #unseenTokens = 0;
  #seenFolders = new Set<string>();

  constructor(private readonly ctx: AgentContext, private readonly prompt: string, private readonly options: Options) {
    this.#contextTokens = options.contextTokens;
  }

  async run(): Promise<AgentResult> {
    const { workspace, stream } = this.ctx;
    this.#tools = await gatherTools(this.ctx);
    this.#system = systemPrompt(workspace, this.#tools.some(({ name }) => name === "bash"));
    const earlier = workspace.resumed ? loadConversation(workspace.stateDir) : [];
    if (earlier === null) stream.progress("The earlier conversation cannot be read, so this one starts afresh.");
    this.#messages = earlier ?? [];
    this.#add({ role: "user", content: this.prompt });

    let [previous, repeats, cutOff] = ["", 0, ""];
    for (let step = 0; step < this.options.maxSteps; step++) {
      const { message, text, reasoning, finishReason } = await this.#ask();
      const calls = message.calls ?? [];
      if (reasoning) stream.reasoning(reasoning);
      if (text.trim()) stream.message(text);
      if (finishReason === "content-filter") return err(`The model's provider refused to go on. ${text}`.trim());
      // Providers refuse a conversation that holds an empty answer.
      if (calls.length > 0 || text.trim()) this.#add(message);
      if (calls.length === 0 && text.trim() && finishReason !== "length") return ok((cutOff + text).trim());
      cutOff = calls.length === 0 ? cutOff + text : "";

      const outcomes: string[] = [];
      for (const call of calls) outcomes.push(JSON.stringify([call.name, call.input, await this.#carryOut(call)]));
      repeats = outcomes.join() === previous ? repeats + 1 : 1;
      previous = outcomes.join();
      if (repeats === 2 * REPEATS) {
        const stuck = calls[0] ? `repeating the same ${calls[0].name} call` : "giving empty or cut-off answers";
        return err(`friday stopped because the model kept ${stuck}. ${CARRY_ON}`);
      }
      const nudge = finishReason === "length"
        ? "Your answer was cut off at the output limit. Go on from there, and write large files in smaller parts."
        : calls.length === 0
        ? "Your answer was empty. Call a tool, or give your final answer."
        : repeats === REPEATS &&
          `You have done this ${REPEATS} times with the same result. Try another way, or finish.`;
      if (nudge) this.#add({ role: "user", content: nudge });
    }
    return err(`friday did not finish in ${this.options.maxSteps} steps (config.maxSteps in its profile). ${CARRY_ON}`);
  }

  #add(message: LlmMessage): void {
    this.#messages.push(message);
    saveConversation(this.ctx.workspace.stateDir, this.#messages);
  }

  async #condense(): Promise<void> {
    this.ctx.stream.progress("Summarising the conversation to fit the model's context.");
    const { prompt } = this;
    this.#messages = await condense(this.ctx, { prompt, messages: this.#messages, contextTokens: this.#contextTokens });
    this.#seenFolders.clear();
  }

  async #ask(): Promise<Answer> {
    const { maxTokens, providerOptions } = this.options;
    const tools = this.#tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
    // The prompt and the tools cannot shrink, so wait until there is something to gain.
    const growth = estimateTokens(this.#messages.slice(1));
    let tooLong = estimateTokens(this.#messages) + this.#unseenTokens > this.#contextTokens &&
      growth > this.#contextTokens / 4;
    for (let refusals = 0;; refusals++) {
      try {
        if (tooLong) await this.#condense();
        const system = { role: "system", content: this.#system } as const;
        const answer = await this.ctx.llm.generate([system, ...this.#messages], { tools, maxTokens, providerOptions });
        this.#unseenTokens = Math.max(0, answer.usage.inputTokens - estimateTokens(this.#messages));
        return answer;
      } catch (error) {
        if (!(error instanceof LlmError) || error.reason !== "too_long") throw error;
        if (refusals === 3 || (!tooLong && this.#messages.length === 1)) {
          throw new LlmError(`${error.message} Shorten the task, or use a model with a larger context.`);
        }
        // The model's context is smaller than was thought.
        this.#contextTokens = Math.max(1_000, Math.min(this.#contextTokens, estimateTokens(this.#messages)) * 0.6);
        tooLong = true;
      }
    }
  }

  async #carryOut({ id, name, input }: LlmCall): Promise<string> {
    const tool = this.#tools.find((tool) => tool.name === name);
    const refusal = tool
      ? "The arguments are not a whole JSON object."
      : `There is no tool named ${name} in this run. Use one of: ${this.#tools.map(({ name }) => name).join(", ")}.`;
    const running = tool && typeof input === "object"
      ? tool.run(input)
      : this.ctx.stream.tool(name, input, () => Promise.reject(new Error(refusal)));
    const { output, failed } = await running.then(
      (output) => ({ output, failed: false }),
      (error) => ({ output: `Error: ${messageOf(error)}`, failed: true }),
    );
    const path = z.object({ path: z.string() }).safeParse(input).data?.path;
    const rules = path === undefined ? [] : nestedInstructions(this.ctx.workspace.path, path, this.#seenFolders);
    const content = [clip(output, OUTPUT_LIMIT) || "[no output]", ...rules].join("\n\n");
    this.#add({ role: "tool", id, name, content, failed });
    return output;
  }
}
