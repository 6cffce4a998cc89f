import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import manifest from "../../deno.json" with { type: "json" };
import { filesUnder, ROOT } from "../shell.ts";

/** A module with the exports of the one at `path`, as constants. */
async function freeze(path: string): Promise<string> {
  const exports: Record<string, unknown> = await import(pathToFileURL(path).href);
  return Object.entries(exports).map(([name, value]) => {
    const json: string | undefined = JSON.stringify(value);
    if (json === undefined) throw new Error(`${relative(ROOT, path)} exports ${name}, which is not a JSON value.`);
    return name === "default" ? `export default ${json};` : `export const ${name} = ${json};`;
  }).join("\n");
}

/**
 * Runs every `*.static.ts` in src and writes what it exports to `folder`. Gives an import map that puts those files in
 * place of the originals, so that the bundle holds the results and none of the code that made them.
 */
export async function generateModules(folder: string): Promise<string> {
  const imports: Record<string, string> = {};
  for (const [name, target] of Object.entries(manifest.imports)) {
    // deno.json implies the subpaths of a package. An import map must spell them out.
    if (target.startsWith("npm:")) Object.assign(imports, { [name]: target, [`${name}/`]: `npm:/${target.slice(4)}/` });
    else imports[name] = pathToFileURL(join(ROOT, target)).href;
  }
  const sources = filesUnder(join(ROOT, "src")).filter((path) => path.endsWith(".static.ts"));
  await Promise.all(sources.map(async (source, index) => {
    const frozen = join(folder, `generated_${index}.js`);
    Deno.writeTextFileSync(frozen, await freeze(source));
    imports[pathToFileURL(source).href] = pathToFileURL(frozen).href;
  }));
  const map = join(folder, "imports.json");
  Deno.writeTextFileSync(map, JSON.stringify({ imports }));
  return map;
}
