import type { Transport } from "@modelcontextprotocol/sdk/shared/transport";
// @ts-types="@modelcontextprotocol/sdk/types"
import {
  ErrorCode,
  type JSONRPCMessage,
  JSONRPCMessageSchema,
  type RequestId,
} from "@modelcontextprotocol/sdk/types.js";
import { LIMITS } from "../model/limits.ts";
import { type ProcessTree, type Spawn, spawnTree } from "../system/process.ts";
import { protectNumbers } from "./exact_numbers.ts";

function parse(line: string): JSONRPCMessage | undefined {
  try {
    return JSONRPCMessageSchema.parse(JSON.parse(protectNumbers(line)));
  } catch {
    return undefined;
  }
}

/** MCP over a child's pipes. Unlike the SDK's own transport, it ends all that the child started. */
export class StdioTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** The end of what the server printed beside the protocol. */
  chatter = "";
  exitCode: number | undefined;
  #tree?: ProcessTree;
  #ended?: Promise<void>;
  #pending = new Set<RequestId>();

  constructor(private readonly spawn: Spawn) {}

  // deno-lint-ignore require-await -- A failure to start must reject, not throw.
  async start(): Promise<void> {
    this.#tree = spawnTree(this.spawn);
    this.#ended = this.#tree.read({
      onStdout: (line, dropped) => dropped > 0 ? this.#failPending() : this.#receive(line),
      onStderr: (line) => this.#note(line),
    }).then(({ code }) => {
      this.exitCode = code;
      this.onclose?.();
    });
  }

  send(message: JSONRPCMessage): Promise<void> {
    if ("method" in message && "id" in message) this.#pending.add(message.id);
    this.#tree?.write(`${JSON.stringify(message)}\n`);
    return Promise.resolve();
  }

  async close(): Promise<void> {
    // `docker run` and its like end what they started only when their input ends.
    this.#tree?.closeInput();
    const timer = setTimeout(() => void this.#tree?.stop(), 200);
    await this.#ended;
    clearTimeout(timer);
  }

  #receive(line: string): void {
    const message = parse(line);
    if (message === undefined) return this.#note(line);
    if (!("method" in message) && message.id !== undefined) this.#pending.delete(message.id);
    this.onmessage?.(message);
  }

  #note(line: string): void {
    this.chatter = `${this.chatter}\n${line}`;
    // Whole lines only: half of a secret would escape masking.
    if (this.chatter.length > 2_000) this.chatter = this.chatter.slice(-2_000).replace(/^[^\n]*/, "");
  }

  /** The id went with the rest of the line, so any open request may be the one that it answered. */
  #failPending(): void {
    const message = `its answer is larger than ${LIMITS.lineBytes >> 20} MB; ask for less`;
    for (const id of this.#pending) {
      this.onmessage?.({ jsonrpc: "2.0", id, error: { code: ErrorCode.InternalError, message } });
    }
    this.#pending.clear();
  }
}
