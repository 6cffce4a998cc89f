import type { LlmError } from "../../sdk/mod.ts";

const SUMMARY_TOKENS = 120_000;
/** With an answer, this fits the context of every large vendor's models. */
const REQUEST_TOKENS = 160_000;
const FIRST_OUTPUT = 32_000;
const MOST_OUTPUT = 128_000;
const LEAST_OUTPUT = 1_000;
/** The share of a known context that a request may fill. The rest is for the answer. */
const INPUT_SHARE = 0.75;
const MARGIN = 1.15;

const ABOUT_OUTPUT = /max.?(completion|output|new)?.?tokens|(output|completion) tokens|in the (completion|output)/i;
/** The ways in which servers name the size of their context when they refuse a request. */
const CONTEXT_SIZES = [
  /context (?:length|size|window)(?: is| of)?(?: only)? \(?(\d+)/i,
  /(\d+) maximum context length/i,
  /(?:tokens|\+ \d+) > (\d+)/,
  /(?:prompt length is|exceeds the limit of|token limit:|model length of|max_model_len=\D*|must be <=) ?(\d+)/i,
  /number of tokens allowed \((\d+)/i,
];

/** How much friday sends to its model and asks of it. What the profile leaves open is learned from the server. */
export class Limits {
  /** The model's whole context, once the server has shown it. */
  context: number = Infinity;
  #output: number;
  #mostOutput: number;

  constructor(private readonly configured: { contextTokens?: number; maxTokens?: number }) {
    this.#output = configured.maxTokens ?? FIRST_OUTPUT;
    this.#mostOutput = configured.maxTokens ?? MOST_OUTPUT;
  }

  /** The size of a request at which the conversation is summarised. */
  get summaryTokens(): number {
    return Math.min(this.configured.contextTokens ?? SUMMARY_TOKENS, this.context * INPUT_SHARE);
  }

  /** The size that a request may reach for the sake of results that the model has not read. */
  get requestTokens(): number {
    return Math.min(this.configured.contextTokens ?? REQUEST_TOKENS, this.context * INPUT_SHARE);
  }

  /** The longest answer to ask for, after a request of `sent` tokens, which is an estimate. */
  outputTokens(sent: number): number {
    return Math.min(this.#output, Math.max(LEAST_OUTPUT, Math.floor(this.context - sent * MARGIN)));
  }

  /** Allows longer answers from now on. False if the next one can be no longer than the last. */
  raiseOutput(sent: number): boolean {
    const before = this.outputTokens(sent);
    this.#output = Math.min(2 * this.#output, this.#mostOutput);
    return this.outputTokens(sent) > before;
  }

  /** Lowers a limit after the server refused `sent` tokens and an answer of `asked`. False if size was not the cause. */
  learn({ message, reason }: LlmError, { sent, asked }: { sent: number; asked: number }): boolean {
    // The model's name and the HTTP status come before the server's words, and hold numbers too.
    const said = message.replace(/^.*? failed.*?: /, "").replace(/(?<=\d),(?=\d{3}\b)/g, "");
    const aboutOutput = ABOUT_OUTPUT.test(said);
    if (reason !== "too_long" && !(reason === "other" && aboutOutput && /HTTP 4/.test(message))) return false;
    const context = reason === "too_long" ? CONTEXT_SIZES.map((size) => Number(size.exec(said)?.[1])).find(Boolean) : 0;
    if (context) {
      // If the request should have fitted, its text is denser than was thought.
      const fitted = sent + asked <= context;
      this.context = !fitted ? context : 0.8 * (aboutOutput ? sent + asked : sent);
    } else if (aboutOutput && asked > LEAST_OUTPUT) {
      const named = (said.match(/\b\d+\b/g) ?? []).map(Number).filter((size) => size >= LEAST_OUTPUT && size < asked);
      // Google names the first size that it does not take.
      const most = named.length > 0 ? Math.max(...named) - Number(/exclusive/.test(said)) : Math.floor(asked / 2);
      this.#output = this.#mostOutput = most;
    } else if (reason === "too_long") {
      // The server may be counting the answer too.
      this.context = Math.min(0.8 * this.context, asked > sent ? (sent + asked) / 2 : 0.8 * sent);
    } else return false;
    return true;
  }
}
