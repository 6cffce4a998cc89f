import { Buffer, isUtf8 } from "node:buffer";

const MOST_BYTES = 20 * 1024 * 1024;
const BOM = "\uFEFF";
/** A byte that is no UTF-8 is held as this plus its value: half of a surrogate pair, which no valid text has. */
const STRAY = 0xdc00;

/** A file's text, and what it takes to write it back byte for byte. */
export interface TextFile {
  /** Without a byte-order mark, but with the file's own line endings. */
  text: string;
  bom: boolean;
  /** `latin1` stands for every legacy encoding, since it keeps each byte as it is. */
  encoding: "utf8" | "utf16le" | "utf16be" | "latin1";
}

function checkFile({ isFile, isDirectory, size }: Deno.FileInfo): void {
  if (!isFile) throw new Error(isDirectory ? "It is a folder. Use list_files." : "It is not a regular file.");
  if (size > MOST_BYTES) throw new Error(`It is larger than ${MOST_BYTES >> 20} MB. Use shell commands on it.`);
}

/** Whether bytes that are not valid UTF-8 are in a legacy encoding, and not UTF-8 with some damage. */
function isLegacy(bytes: Buffer): boolean {
  const text = bytes.toString();
  if (text.startsWith(BOM)) return false;
  const beyondAscii = text.replace(/\p{ASCII}+/gu, "");
  const valid = beyondAscii.replaceAll("\ufffd", "").length;
  if (valid > 0) return valid < beyondAscii.length - valid;
  // Among plain ASCII, one byte is a stray unless it is an everyday character of Latin-1.
  return beyondAscii.length > 1 || bytes.some((byte) => byte >= 0xa0 && byte < 0xfe);
}

function decodeWithStrays(bytes: Buffer): string {
  // deno-lint-ignore no-control-regex
  return bytes.toString("latin1").replace(/[^\x00-\x7f][\x80-\xbf]*/g, (sequence) => {
    const part = Buffer.from(sequence, "latin1");
    const valid = [2, 3, 4].find((length) => isUtf8(part.subarray(0, length))) ?? 0;
    const strays = Array.from(part.subarray(valid), (byte) => String.fromCharCode(STRAY + byte));
    return part.toString("utf8", 0, valid) + strays.join("");
  });
}

function encodeWithStrays(text: string): Buffer {
  const parts = text.split(/(\p{Cs})/u);
  return Buffer.concat(parts.map((part, at) => at % 2 ? Buffer.of(part.charCodeAt(0) - STRAY) : Buffer.from(part)));
}

function decode(content: Uint8Array): TextFile {
  const bytes = Buffer.from(content);
  const mark = bytes.length % 2 === 0 ? bytes.toString("hex", 0, 2) : "";
  const wide = mark === "fffe" ? "utf16le" : mark === "feff" ? "utf16be" : null;
  const binary = new Error("It is a binary file.");
  if (!wide && bytes.includes(0)) throw binary;
  const damaged = !wide && !isUtf8(bytes);
  const encoding = wide ?? (damaged && isLegacy(bytes) ? "latin1" : "utf8");
  const text = encoding === "utf16be"
    ? bytes.swap16().toString("utf16le")
    : encoding === "utf8" && damaged
    ? decodeWithStrays(bytes)
    : bytes.toString(encoding);
  if (text.includes("\0")) throw binary;
  const bom = text.startsWith(BOM);
  return { text: bom ? text.slice(1) : text, bom, encoding };
}

/** Throws if `path` is not a text file of a workable size. */
export async function readTextFile(path: string): Promise<TextFile> {
  checkFile(await Deno.stat(path));
  return decode(await Deno.readFile(path));
}

export function readTextFileSync(path: string): TextFile {
  checkFile(Deno.statSync(path));
  return decode(Deno.readFileSync(path));
}

export function writeTextFile(path: string, { text, bom, encoding }: TextFile): void {
  if (encoding === "latin1" && /[\u0100-\uffff]/.test(text)) {
    throw new Error("The file is in a legacy encoding that cannot hold these characters. Keep to ASCII.");
  }
  const whole = (bom ? BOM : "") + text;
  const bytes = encoding === "utf8"
    ? encodeWithStrays(whole)
    : Buffer.from(whole, encoding === "utf16be" ? "utf16le" : encoding);
  // In place, so that the file keeps its mode and its links.
  Deno.writeFileSync(path, encoding === "utf16be" ? bytes.swap16() : bytes);
}

/** `file` with `content` in the place of all its text. One odd byte that goes is no reason to keep a legacy encoding. */
export function withContent(file: TextFile, content: string): TextFile {
  const odd = file.encoding === "latin1" ? file.text.replace(/\p{ASCII}+/gu, "") : "";
  const encoding = odd.length === 1 && !content.includes(odd) ? "utf8" : file.encoding;
  return { ...file, encoding, text: withEndingsOf(file.text, content) };
}

export function splitLines(text: string): string[] {
  return text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/);
}

/** `text` with the line ending that `model` mostly has. */
export function withEndingsOf(model: string, text: string): string {
  const crlf = model.split("\r\n").length - 1;
  return text.replace(/\r?\n/g, crlf > 0 && 2 * crlf >= model.split("\n").length - 1 ? "\r\n" : "\n");
}
