import { parseKeepingDigits } from "../../../model/exact_json.ts";
import { readLines } from "../../../system/lines.ts";
import type { AgentMessage, HostMessage, Load, Method, Reply, Run } from "../../../sdk/protocol.ts";
import { writeBigInt } from "./json.ts";

/** The host is trusted; this only has to exceed the longest prompt. */
const HOST_LINE_BYTES = 512 * 1024 * 1024;

/** The agent's end of the wire. */
export class Channel {
  readonly #load = Promise.withResolvers<Load>();
  readonly #run = Promise.withResolvers<Run>();
  readonly #waiting = new Map<number, (reply: Reply) => void>();
  readonly #encoder = new TextEncoder();
  #framing = { tag: "", limit: 0 };
  #calls = 0;

  readonly load: Promise<Load> = this.#load.promise;
  readonly run: Promise<Run> = this.#run.promise;

  /** Reads the host's messages until it closes the input. */
  listen(): Promise<void> {
    return readLines(Deno.stdin, (line) => this.#receive(parseKeepingDigits(line) as HostMessage), {
      limit: HOST_LINE_BYTES,
    });
  }

  #receive(message: HostMessage): void {
    if (message.type === "load") this.#load.resolve(this.#framing = message);
    else if (message.type === "run") this.#run.resolve(message);
    else this.#waiting.get(message.id)?.(message);
  }

  /** Writes at once, so that a crash or an endless loop straight afterwards loses nothing. */
  send(message: AgentMessage): void {
    const { tag, limit } = this.#framing;
    // The first line break ends whatever the agent printed without one.
    const bytes = this.#encoder.encode(`\n${tag}${JSON.stringify(message, writeBigInt)}\n`);
    if (bytes.length > limit) throw new RangeError(`Cannot send ${bytes.length} bytes at once: the limit is ${limit}.`);
    for (let sent = 0; sent < bytes.length;) sent += Deno.stdout.writeSync(bytes.subarray(sent));
  }

  /** Asks the host, and throws what `failure` makes of a refusal. */
  async call<T>(method: Method, params: unknown, failure: (message: string, reason?: string) => Error): Promise<T> {
    const id = ++this.#calls;
    try {
      this.send({ type: "call", id, method, params });
    } catch (error) {
      throw failure(String(error));
    }
    const { value, error } = await new Promise<Reply>((resolve) => this.#waiting.set(id, resolve));
    this.#waiting.delete(id);
    if (error) throw failure(error.message, error.reason);
    return value as T;
  }
}
