import { Buffer } from "node:buffer";
import { join } from "node:path";
import { deadline } from "@nats-io/transport-node";
import { FridayError, messageOf } from "../model/errors.ts";
import { makeFolder, unlessMissing } from "../system/files.ts";
import type { Home } from "../system/home.ts";
import type { Link } from "./link.ts";
import { unlessAborted } from "./waiting.ts";

/** The largest bundle, and the largest message. */
const FILE_BYTES = 4 * 1024 ** 3;
const VALUE_BYTES = 64 * 1024 ** 2;
const STALL_MS = 30_000;
/** NATS counts a message's headers against its limit. */
const HEADER_BYTES = 512;
/** Begins a message that only names the object which holds it. No JSON does. */
const ELSEWHERE = "@";

const encoder = new TextEncoder();
const decoder = new TextDecoder();

/** A name for a new object of the run with `marker`. */
function newName(marker: string): string {
  return `${marker}/${crypto.randomUUID()}`;
}

/** An object's bytes. It goes by their count: the client may miss their end, and never says that they stall. */
async function* readObject(link: Link, name: string, limit: number): AsyncGenerator<Uint8Array> {
  const found = await link.objects.get(name);
  if (found === null) throw new FridayError("not_found", `NATS no longer has the object ${name}.`);
  // Reading its data reports the same fault.
  found.error.catch(() => {});
  const reader = found.data.getReader();
  try {
    let left = found.info.size;
    if (left > limit) throw new FridayError("invalid", `The object ${name} is larger than ${limit / 1024 ** 2} MB.`);
    while (left > 0) {
      const { value } = await deadline(reader.read(), STALL_MS);
      if (value === undefined) throw new FridayError("invalid", `The object ${name} is cut short.`);
      left -= value.length;
      yield value;
    }
  } finally {
    reader.cancel().catch(() => {});
  }
}

/** A path for a bundle on its way. Disposing of it removes the file. */
export function transitFile(home: Home): { path: string } & Disposable {
  const path = join(makeFolder(home.temp), `${crypto.randomUUID()}.bundle`);
  return { path, [Symbol.dispose]: () => unlessMissing(() => Deno.removeSync(path)) };
}

/** Stores a file for the run with `marker`, and gives its name. */
export async function upload(link: Link, marker: string, path: string): Promise<string> {
  using file = Deno.openSync(path);
  if (file.statSync().size > FILE_BYTES) {
    throw new FridayError("invalid", `The commits take more than ${FILE_BYTES / 1024 ** 3} GB. Run the task locally.`);
  }
  return (await link.objects.put({ name: newName(marker) }, file.readable)).name;
}

export async function download(
  link: Link,
  name: string,
  { path, signal }: { path: string; signal: AbortSignal },
): Promise<void> {
  const file = await Deno.open(path, { create: true, write: true, truncate: true, mode: 0o600 });
  await unlessAborted(
    ReadableStream.from(readObject(link, name, FILE_BYTES)).pipeTo(file.writable, { signal }),
    signal,
  );
}

/** Deletes an object. One that stays behind expires. */
export async function discard(link: Link, name: string): Promise<void> {
  await link.objects.delete(name).catch(() => {});
}

/** `value` as a message. One that is too large for the server goes by the object store. */
export async function pack(link: Link, marker: string, value: object): Promise<Uint8Array> {
  const bytes = encoder.encode(JSON.stringify(value));
  if (bytes.length + HEADER_BYTES <= (link.nats.info?.max_payload ?? 0)) return bytes;
  return encoder.encode(ELSEWHERE + (await link.objects.putBlob({ name: newName(marker) }, bytes)).name);
}

/** The object that a packed message left its value in, if it did. */
export function objectOf(message: Uint8Array): string | null {
  return message[0] === ELSEWHERE.charCodeAt(0) ? decoder.decode(message.subarray(1)) : null;
}

export async function unpack(link: Link, message: Uint8Array): Promise<unknown> {
  const name = objectOf(message);
  const bytes = name === null ? message : Buffer.concat(await Array.fromAsync(readObject(link, name, VALUE_BYTES)));
  try {
    return JSON.parse(decoder.decode(bytes));
  } catch (cause) {
    throw new FridayError("invalid", `A message is not JSON: ${messageOf(cause)}`, { cause });
  }
}

/** Like `unpack`, for a message that nobody reads again. */
export async function unpackOnce(link: Link, message: Uint8Array): Promise<unknown> {
  const value = await unpack(link, message);
  const name = objectOf(message);
  if (name !== null) await discard(link, name);
  return value;
}
