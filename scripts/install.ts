/** Installs the program from this checkout: `install [--root DIR]`. It needs neither the checkout nor Deno afterwards. */
import { delimiter, dirname } from "node:path";
import { parseArgs } from "node:util";
import { expandPath } from "../src/system/home.ts";
import { bundleApp } from "./build/app.ts";
import { installApp } from "./build/local.ts";
import { main } from "./shell.ts";

await main(async () => {
  const { root } = parseArgs({ options: { root: { type: "string", default: "~/.local" } } }).values;
  const env = Deno.env.toObject();
  await bundleApp();
  // `deno task` moves to the top of the checkout, and keeps the folder that it was run from in INIT_CWD.
  const command = installApp(expandPath(root, env, env.INIT_CWD));
  console.log(`Installed ${command}`);
  const bin = dirname(command);
  if (!Deno.env.get("PATH")?.split(delimiter).includes(bin)) console.log(`Add ${bin} to your PATH.`);
});
