import assert from "node:assert/strict";
import { join } from "node:path";
import { APP } from "../../scripts/build/app.ts";
import { finishChunks } from "../../scripts/build/chunks.ts";
import { deno, filesUnder, scratchFolder } from "../../scripts/shell.ts";
import { createWorld } from "../support/world.ts";

Deno.test("bundled code still disposes of a resource that it uses once", async () => {
  using folder = scratchFolder();
  const [source, output] = [join(folder.path, "main.ts"), join(folder.path, "out")];
  const code =
    `const open = () => ({ use: () => console.log("used"), [Symbol.dispose]: () => console.log("disposed") });
    export function work() { using resource = open(); resource.use(); }
    work();`;
  Deno.writeTextFileSync(source, code);
  await deno(["bundle", "--outdir", output, source]);
  await finishChunks(output);
  assert.equal(await deno(["run", join(output, "main.js")]), "used\ndisposed\n");
});

Deno.test("Deno reads only a small part of the bundle before a command starts, and not node:module", async () => {
  const { modules } = JSON.parse(await deno(["info", "--json", "--no-config", join(APP, "main.js")]));
  const specifiers: string[] = modules.map((module: { specifier: string }) => module.specifier);
  assert.ok(specifiers.length < filesUnder(APP).length / 10, specifiers.join("\n"));
  assert.ok(!specifiers.includes("node:module"));
});

Deno.test("the bundle's entry works through a link", async () => {
  using folder = scratchFolder();
  Deno.symlinkSync(join(APP, "friday-dev"), join(folder.path, "link"));
  await using world = await createWorld({ program: join(folder.path, "link") });
  assert.equal((await world.json(["task", "create", "Linked"])).title, "Linked");
});
