import manifest from "../../../../deno.json" with { type: "json" };

const bundler = new Deno.Command(Deno.execPath(), {
  args: ["bundle", "--quiet", "--minify", manifest.imports.zod],
  cwd: import.meta.dirname,
  stderr: "inherit",
});
const { success, stdout } = await bundler.output();
if (!success) throw new Error("Cannot bundle zod for code agents.");

/** All of zod as one module, for agents. Sharing the program's copy would make every command load all of it. */
export const ZOD_SOURCE: string = new TextDecoder().decode(stdout);
