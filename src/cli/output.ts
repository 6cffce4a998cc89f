import { printable } from "../model/text.ts";

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;
export type Style = keyof typeof STYLES;

/** Thrown when the reader of the output has gone, as `head` does. The program then ends quietly. */
export class OutputClosed extends Error {}

type Stream = typeof Deno.stdout | typeof Deno.stderr;

/** Writes `text` as it is. */
export function write(text: string, stream: Stream = Deno.stdout): void {
  writeBytes(new TextEncoder().encode(text), stream);
}

export function writeBytes(bytes: Uint8Array, stream: Stream = Deno.stdout): void {
  try {
    for (let sent = 0; sent < bytes.length;) sent += stream.writeSync(bytes.subarray(sent));
  } catch (error) {
    throw error instanceof Deno.errors.BrokenPipe ? new OutputClosed() : error;
  }
}

/** `text` made safe for a terminal, and in `style` if `stream` is one. */
export function paint(text: string, style?: Style, stream: Stream = Deno.stdout): string {
  const plain = style === undefined || Deno.noColor || !stream.isTerminal() || Deno.env.get("TERM") === "dumb";
  return plain ? printable(text) : `\x1b[${STYLES[style]}m${printable(text)}\x1b[0m`;
}

/** Tells the person something on stderr, apart from the command's result. */
export function tell(text: string, style?: Style): void {
  write(`${paint(text, style, Deno.stderr)}\n`, Deno.stderr);
}
