import { Buffer } from "node:buffer";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { FridayError, messageOf } from "../model/errors.ts";

function refusal(path: string, reason: string, cause?: unknown): FridayError {
  return new FridayError("invalid", `Cannot read ${path === "-" ? "standard input" : path}: ${reason}.`, { cause });
}

/** The text of a file that the person named, or of standard input for `-`, piece by piece. It decodes as `decodeText`. */
export async function* streamInput(path: string, maxBytes = Infinity): AsyncGenerator<string, void> {
  let [size, start] = [0, Buffer.alloc(0)];
  let decoder: TextDecoder | undefined;
  const open = (): TextDecoder => decoder ??= new TextDecoder(getBOMEncoding(start) ?? "utf-8");
  try {
    for await (const chunk of (path === "-" ? Deno.stdin : await Deno.open(path)).readable) {
      if ((size += chunk.length) > maxBytes) throw new Error(`it is over the limit of ${maxBytes >> 20} MB`);
      if (decoder) yield decoder.decode(chunk, { stream: true });
      // A byte-order mark takes up to three bytes.
      else if ((start = Buffer.concat([start, chunk])).length >= 3) yield open().decode(start, { stream: true });
    }
  } catch (cause) {
    throw refusal(path, cause instanceof Deno.errors.NotFound ? "there is no such file" : messageOf(cause), cause);
  }
  yield decoder ? decoder.decode() : open().decode(start);
}

export async function readInput(path: string, maxBytes: number): Promise<string> {
  return (await Array.fromAsync(streamInput(path, maxBytes))).join("");
}
