/** SHA-256, in hex. `node:crypto` would cost an idle server time and memory to load. */
export async function digest(text: string): Promise<string> {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text))).toHex();
}
