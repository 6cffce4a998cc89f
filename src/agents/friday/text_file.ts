import { Buffer, isUtf8 } from "node:buffer";

const MOST_BYTES = 20 * 1024 * 1024;
const BOM = "\uFEFF";

/** A file's text, and what it takes to write it back byte for byte. */
export interface TextFile {
  /** Without a byte-order mark, but with the file's own line endings. */
  text: string;
  bom: boolean;
  /** `latin1` stands for every legacy encoding, since it keeps each byte as it is. */
  encoding: "utf8" | "utf16le" | "utf16be" | "latin1";
}

/** Throws if `path` is not a text file of a workable size. */
export function readTextFile(path: string): TextFile {
  const { isFile, isDirectory, size } = Deno.statSync(path);
  if (!isFile) throw new Error(isDirectory ? "It is a folder. Use list_files." : "It is not a regular file.");
  if (size > MOST_BYTES) throw new Error(`It is larger than ${MOST_BYTES >> 20} MB. Use shell commands on it.`);
  const bytes = Buffer.from(Deno.readFileSync(path));
  const mark = size % 2 === 0 ? bytes.toString("hex", 0, 2) : "";
  const encoding = mark === "fffe" ? "utf16le" : mark === "feff" ? "utf16be" : isUtf8(bytes) ? "utf8" : "latin1";
  const text = encoding === "utf16be" ? bytes.swap16().toString("utf16le") : bytes.toString(encoding);
  if (text.includes("\0")) throw new Error("It is a binary file.");
  const bom = text.startsWith(BOM);
  return { text: bom ? text.slice(1) : text, bom, encoding };
}

export function writeTextFile(path: string, { text, bom, encoding }: TextFile): void {
  if (encoding === "latin1" && /[\u0100-\uffff]/.test(text)) {
    throw new Error("The file is in a legacy encoding that cannot hold these characters. Keep to ASCII.");
  }
  const bytes = Buffer.from((bom ? BOM : "") + text, encoding === "utf16be" ? "utf16le" : encoding);
  // In place, so that the file keeps its mode and its links.
  Deno.writeFileSync(path, encoding === "utf16be" ? bytes.swap16() : bytes);
}

export function splitLines(text: string): string[] {
  return text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/);
}

/** `text` with the line ending that `model` mostly has. */
export function withEndingsOf(model: string, text: string): string {
  const crlf = model.split("\r\n").length - 1;
  return text.replace(/\r?\n/g, crlf > 0 && 2 * crlf >= model.split("\n").length - 1 ? "\r\n" : "\n");
}
