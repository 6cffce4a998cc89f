// Runs the prompt parser's properties on fresh random input: deno run scripts/fuzz_parser.ts [MINUTES]
import * as fc from "fast-check";
import { PARSER_PROPERTIES } from "../tests/support/parser_properties.ts";

const RUNS = 2_000;
const deadline = Date.now() + Number(Deno.args[0] ?? 3) * 60_000;
let cases = 0;
while (Date.now() < deadline) {
  for (const property of Object.values(PARSER_PROPERTIES)) {
    await fc.assert(property as fc.Property<unknown[]>, { numRuns: RUNS });
    cases += RUNS;
  }
}
console.log(`${cases} cases passed.`);
