import { decodeText } from "../system/decode.ts";
import { replaceFile, unlessMissing } from "../system/files.ts";
import type { Home } from "../system/home.ts";

/** 256 random bits, safe in a URL and a header. */
export function randomToken(): string {
  return crypto.getRandomValues(new Uint8Array(32)).toHex();
}

/** The home folder's token, made now if there is none. Servers that start at once take turns to call this. */
export function ensureToken(home: Home): string {
  const saved = unlessMissing(() => decodeText(Deno.readFileSync(home.token)).trim());
  if (saved) return saved;
  const token = randomToken();
  replaceFile(home.token, token);
  return token;
}
