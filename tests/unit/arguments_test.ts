import assert from "node:assert/strict";
import * as z from "zod";
import { parseArguments } from "../../src/operations/arguments.ts";

Deno.test("a list past its limit is refused by its length, and the items beyond the limit are not checked", () => {
  let checked = 0;
  const input = z.object({ ids: z.array(z.int().refine(() => ++checked)).max(3).optional() });
  assert.deepEqual(parseArguments("pick", input, { ids: "1,2,3" }), { ids: [1, 2, 3] });
  const ids = Array.from({ length: 1_000 }, () => 1);
  assert.throws(() => parseArguments("pick", input, { ids }), /ids has 1000 items and the limit is 3, so shorten it/);
  assert.equal(checked, 6);
});
