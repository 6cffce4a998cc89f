import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import type { Answer, World } from "../../tests/support/world.ts";

/** A server that is silent for this long has hung. */
export const SILENCE_MS = 60_000;

export class ServerEnded extends Error {}

export interface Wire {
  child: Deno.ChildProcess;
  /** Writes anything at all to the server, and a line end. */
  write(line: string | Uint8Array): Promise<void>;
  /** The whole response. Throws `ServerEnded` if the server ends first. */
  request(method: string, params?: unknown): Promise<Answer>;
  /** The next response that answers no request. */
  unmatched(): Promise<Answer>;
}

export const INITIALIZE = {
  protocolVersion: "2025-11-25",
  capabilities: {},
  clientInfo: { name: "stress", version: "1" },
};

/** Starts `--mcp` with no client library in between, which would refuse to send what these tests send. */
export function openWire(world: World, env: Record<string, string> = {}): Wire {
  const child = world.spawn(["--mcp"], { env, stderr: "null" });
  const input = child.stdin.getWriter();
  const waiting = new Map<unknown, (response: Answer) => void>();
  const lines = createInterface({ input: Readable.from(child.stdout), crlfDelay: Infinity });
  lines.on("line", (line) => {
    const message = JSON.parse(line);
    if ("method" in message) return;
    const key = waiting.has(message.id) ? message.id : null;
    waiting.get(key)?.(message);
    waiting.delete(key);
  });
  let ended = false;
  lines.on("close", () => {
    ended = true;
    for (const deliver of waiting.values()) deliver(null);
  });

  async function response(key: unknown): Promise<Answer> {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const message = ended ? null : await new Promise((resolve, reject) => {
      waiting.set(key, resolve);
      timer = setTimeout(() => reject(new Error(`No response to ${key} came.`)), SILENCE_MS);
    });
    clearTimeout(timer);
    if (message === null) throw new ServerEnded("The server ended.");
    return message;
  }

  // A write to a server that has ended fails, and the missing response reports that.
  const write = (line: string | Uint8Array): Promise<void> =>
    new Blob([line as BlobPart, "\n"]).bytes().then((bytes) => input.write(bytes)).catch(() => {});
  let requests = 0;
  function request(method: string, params?: unknown): Promise<Answer> {
    const id = `request ${++requests}`;
    void write(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
    return response(id);
  }
  return { child, write, request, unmatched: () => response(null) };
}

export async function greet(wire: Wire): Promise<void> {
  await wire.request("initialize", INITIALIZE);
  await wire.write('{"jsonrpc":"2.0","method":"notifications/initialized"}');
}

/** A tool's answer, or the text of its refusal, whether by the tool or by the protocol. */
export async function callTool(wire: Wire, name: string, args: unknown): Promise<{ answer: Answer; refusal?: string }> {
  const { result, error } = await wire.request("tools/call", { name, arguments: args });
  return {
    answer: result?.structuredContent,
    refusal: error?.message ?? (result.isError ? result.content[0].text : undefined),
  };
}
