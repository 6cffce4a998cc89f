import type { RunEvent } from "../../model/event.ts";
import type { FailureReason, Session } from "../../model/run.ts";
import { clip } from "../../model/text.ts";
import { addUsage, cachedTokens, NO_USAGE, type Usage } from "../../model/usage.ts";
import type { Turn, Verdict } from "../agent.ts";
import { reasonFor, remedyFor } from "./failure.ts";

const EDIT_TOOL = /^(Write|Edit|NotebookEdit|write_file|edit|replace|apply_patch)$/;
/** Programs retry for minutes. A bad key gets one retry, in which a login may refresh; a rate limit gets a few. */
const PATIENCE = { auth: 2, rate_limited: 4, delayMs: 10_000 };

/** One turn of a vendor's program, in our terms. Readers tell it what they see; it reports, and judges the outcome. */
export class Transcript {
  readonly #calls = new Map<string, { name: string; started: number }>();
  readonly #denied = new Set<string>();
  readonly #requests = new Map<string, Usage>();
  #session: Session | null;
  #usage = NO_USAGE;
  #lastMessage = "";
  /** What the conversation had used before this turn. */
  readonly earlier: Usage;
  readonly began = new Date().toISOString();

  constructor(readonly turn: Turn, readonly agent: { name: string; signIn: string }, resumed: Session | null) {
    this.#session = resumed;
    this.earlier = resumed?.totals ?? NO_USAGE;
  }

  get sessionId(): string | undefined {
    return this.#session?.id;
  }

  session(id: string): void {
    // It goes on the next turn's command line.
    if (!/^\w[\w-]{0,99}$/.test(id)) return;
    this.#session = { id, totals: addUsage(this.earlier, this.#usage) };
    this.turn.report.session(this.#session);
  }

  say(type: RunEvent["type"], text: string): void {
    if (text.trim() === "") return;
    if (type === "message") this.#lastMessage = text;
    this.turn.report.event({ type, text });
  }

  call(id: string, name: string, input: unknown): void {
    if (this.#calls.has(id)) return;
    this.#calls.set(id, { name, started: Date.now() });
    const text = typeof input === "string" ? input : JSON.stringify(input ?? {});
    this.turn.report.event({ type: "tool_call", name, call_id: id, text });
  }

  result(id: string, text: string, is_error: boolean): void {
    const { name, started } = this.#calls.get(id) ?? { name: "unknown", started: Date.now() };
    this.#calls.delete(id);
    if (is_error && EDIT_TOOL.test(name) && this.turn.confinement.autonomy === "read-only") this.deny(name);
    this.turn.report.event({
      type: "tool_result",
      name,
      call_id: id,
      text,
      is_error,
      duration_ms: Date.now() - started,
    });
  }

  deny(tool: string): void {
    this.#denied.add(tool);
  }

  /** What one model request used. A request may be reported again as it grows. */
  request(id: string, usage: Usage): void {
    this.#requests.set(id, usage);
    this.used([...this.#requests.values()].reduce(addUsage));
  }

  /** What this turn has used. The count never falls: a failed turn's last report may be empty. */
  used(usage: Usage): void {
    this.#usage = {
      input_tokens: Math.max(usage.input_tokens, this.#usage.input_tokens),
      output_tokens: Math.max(usage.output_tokens, this.#usage.output_tokens),
      ...cachedTokens(
        Math.max(usage.cache_read_tokens ?? 0, this.#usage.cache_read_tokens ?? 0),
        Math.max(usage.cache_write_tokens ?? 0, this.#usage.cache_write_tokens ?? 0),
      ),
      cost_usd: usage.cost_usd ?? this.#usage.cost_usd,
    };
    this.turn.report.usage(this.#usage);
    if (this.#session !== null) this.session(this.#session.id);
  }

  /** What the whole conversation has used, earlier turns included. */
  usedInAll({ input_tokens, output_tokens, cache_read_tokens = 0 }: Omit<Usage, "cost_usd">): void {
    this.used({
      input_tokens: input_tokens - this.earlier.input_tokens,
      output_tokens: output_tokens - this.earlier.output_tokens,
      ...cachedTokens(cache_read_tokens - (this.earlier.cache_read_tokens ?? 0)),
      cost_usd: null,
    });
  }

  /** The program's request failed for the `attempt`th time, and it will try again. */
  retry(report: string, attempt: number, delayMs = 0): void {
    this.say("progress", `Retrying after: ${report}`);
    const reason = reasonFor(report);
    if (reason !== "auth" && reason !== "rate_limited") return;
    if (attempt >= PATIENCE[reason] || delayMs >= PATIENCE.delayMs) this.fail(report, reason);
  }

  failure(report: string, reason: FailureReason = reasonFor(report)): Verdict & { ok: false } {
    const cause = clip(report.trim(), 2000).replace(/\.$/, "");
    const error = `${this.agent.name} failed: ${cause}. ${remedyFor(reason, this.agent.signIn)}`;
    return { ok: false, reason, error, result: this.#lastMessage || undefined };
  }

  fail(report: string, reason?: FailureReason): void {
    this.turn.report.conclude(this.failure(report, reason));
  }

  /** The program says that it is done, which it also says when it was not allowed to do anything. */
  succeed(result = this.#lastMessage): void {
    if (this.#denied.size === 0) return this.turn.report.conclude({ ok: true, result });
    const report = `under ${this.turn.confinement.autonomy} it was denied ${
      [...this.#denied].join(", ")
    }, and changed nothing`;
    this.turn.report.conclude({ ...this.failure(report, "needs_permission"), result, unlessChanged: true });
  }
}
