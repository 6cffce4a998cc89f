import { Buffer } from "node:buffer";
import { FridayError, messageOf } from "../model/errors.ts";
import { decodeText } from "./decode.ts";

/** The text of a file that the person named, or of standard input for `-`. */
export async function readInput(path: string, maxBytes: number): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of (path === "-" ? Deno.stdin : await Deno.open(path)).readable) {
      if ((size += chunk.length) > maxBytes) throw new Error(`it is over the limit of ${maxBytes >> 20} MB`);
      chunks.push(chunk);
    }
  } catch (cause) {
    const reason = cause instanceof Deno.errors.NotFound ? "there is no such file" : messageOf(cause);
    throw new FridayError("invalid", `Cannot read ${path === "-" ? "standard input" : path}: ${reason}.`, { cause });
  }
  return decodeText(Buffer.concat(chunks));
}
