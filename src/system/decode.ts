import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/** Text as editors and shells save it: UTF-8, or whatever its byte-order mark says. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes, "utf-8");
}
