import { sha256 as portable } from "@noble/hashes/sha2.js";

/** Below this size, hashing in JavaScript is over before `node:crypto` would have loaded. */
const NATIVE_FROM = 256 * 1024;

/** The SHA-256 of `data`, in hex. */
export function sha256(data: string | Uint8Array): string {
  const bytes = typeof data === "string" ? new TextEncoder().encode(data) : data;
  if (bytes.length < NATIVE_FROM) return portable(bytes).toHex();
  return globalThis.process.getBuiltinModule("node:crypto").hash("sha256", bytes);
}
