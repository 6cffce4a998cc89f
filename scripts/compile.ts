/** Builds the single binary: `compile [--target TRIPLE] [--output FILE]`. */
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { bundleApp, DIST } from "./build/app.ts";
import { compileApp, runtimeIsDeno } from "./build/binary.ts";
import { main } from "./shell.ts";

await main(async () => {
  const { target, output } = parseArgs({ options: { target: { type: "string" }, output: { type: "string" } } }).values;
  if (output === undefined && await runtimeIsDeno()) {
    throw new Error("DENORT_BIN names deno, so the result would not be friday-dev. Name a denort, or unset it.");
  }
  const extension = (target ?? Deno.build.target).includes("windows") ? ".exe" : "";
  const binary = resolve(output ?? join(DIST, `friday-dev${target ? `-${target}` : ""}${extension}`));
  await bundleApp();
  await compileApp(binary, { target });
  console.log(binary);
});
