/**
 * With no arguments, runs every check and every test. `--checks` runs only the checks. Any other arguments go to
 * `deno test`, and no checks run.
 */
import { join } from "node:path";
import { bundleApp } from "./build/app.ts";
import { compileApp, hasRealRuntime } from "./build/binary.ts";
import { deno, main, scratchFolder } from "./shell.ts";
import { runChecks } from "./test/checks.ts";
import { conclude, runTests, type Tally } from "./test/suite.ts";
import { toolPath } from "./tools/install.ts";
import { TOOL_NAMES } from "./tools/pins.ts";

/** Everything is fetched first, because the tests have no network. */
async function prepare(): Promise<void> {
  for (const name of TOOL_NAMES) await toolPath(name);
  await deno(["install", "--quiet", "--frozen"]);
  await bundleApp();
}

async function testBinary(): Promise<Tally> {
  using scratch = scratchFolder();
  const binary = join(scratch.path, "friday-dev");
  await compileApp(binary);
  console.log("The end-to-end tests again, on the compiled binary");
  return await runTests(["tests/e2e"], { FRIDAY_DEV_BIN: binary });
}

async function runAll(args: string[]): Promise<Tally[]> {
  if (args[0] === "--checks") return [await runChecks()];
  await prepare();
  if (args.length > 0) return [await runTests(args)];
  return [await runChecks(), await runTests(["tests"]), ...await hasRealRuntime() ? [await testBinary()] : []];
}

await main(async () => {
  const tallies = await runAll(Deno.args);
  const strict = Boolean(Deno.env.get("CI"));
  if (strict && tallies.some(({ skipped }) => skipped > 0)) console.log("In CI, a skipped test counts as failed.");
  const { line, code } = conclude(tallies, strict);
  console.log(line);
  Deno.exitCode = code;
});
