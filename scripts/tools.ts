/** Installs the named pinned tools, or all of them, and prints where each one is. */
import { main } from "./shell.ts";
import { toolPath } from "./tools/install.ts";
import { TOOL_NAMES } from "./tools/pins.ts";

await main(async () => {
  for (const wanted of Deno.args.length > 0 ? Deno.args : TOOL_NAMES) {
    const name = TOOL_NAMES.find((known) => known === wanted);
    if (name === undefined) throw new Error(`No tool is named ${wanted}. The tools are: ${TOOL_NAMES.join(", ")}.`);
    console.log(await toolPath(name));
  }
});
