/** Bundles the program and runs the given test files with no network but the loopback. */
import { bundleApp } from "./build/app.ts";
import { deno, main, ROOT } from "./shell.ts";
import { isolate } from "./test/isolate.ts";

await main(async () => {
  await bundleApp();
  await deno(["install", "--quiet"]);
  const line = await isolate({ command: Deno.execPath(), args: ["test", "-A", "--no-check", ...Deno.args] });
  Deno.exit((await new Deno.Command(line.command, { args: line.args, cwd: ROOT }).spawn().status).code);
});
