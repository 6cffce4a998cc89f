/** Tries to break the built program: `stress [PART...] [--seed N] [--short]`. Linux only. */
import { parseArgs } from "node:util";
import { bundleApp } from "./build/app.ts";
import { deno, main } from "./shell.ts";
import { PART_NAMES, partCommand } from "./stress/parts.ts";
import { runIsolated } from "./test/isolate.ts";
import { conclude } from "./test/suite.ts";

await main(async () => {
  const options = { seed: { type: "string" }, short: { type: "boolean", default: false } } as const;
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const seed = Number(values.seed ?? Date.now() % 1_000_000);
  const names = positionals.length > 0 ? positionals : PART_NAMES;
  if (!Number.isSafeInteger(seed)) throw new Error(`--seed takes a whole number, not ${values.seed}.`);
  if (names.some((name) => !PART_NAMES.includes(name))) throw new Error(`The parts are ${PART_NAMES.join(", ")}.`);
  if (Deno.build.os !== "linux") throw new Error("The stress tests need Linux, for its namespaces and /proc.");

  await deno(["install", "--quiet", "--frozen"]);
  await bundleApp();
  console.log(`Seed ${seed}`);
  const tally = { passed: 0, failed: 0, skipped: 0 };
  for (const name of names) {
    tally[await runIsolated(partCommand(name, { seed, short: values.short })) === 0 ? "passed" : "failed"]++;
  }
  const { line, code } = conclude([tally], true);
  console.log(line);
  Deno.exitCode = code;
});
