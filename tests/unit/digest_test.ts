import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { sha256 } from "../../src/system/digest.ts";

Deno.test("a digest is SHA-256, for text and bytes of any size", () => {
  for (const data of ["", "café 😀", new Uint8Array(1_000).fill(7), "x".repeat(1_000_000)]) {
    assert.equal(sha256(data), createHash("sha256").update(data).digest("hex"));
  }
});
