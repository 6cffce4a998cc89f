import { basename } from "node:path";
import * as esbuild from "esbuild";
import { filesUnder } from "../shell.ts";

/** The bundler's helper loads `node:module` for every entry, though few commands `require` anything. */
function deferRequire(code: string): string {
  return code.replace(
    /^import \{ createRequire as (\w+) \} from "node:module";/m,
    'const $1 = (url) => (id) => globalThis.process.getBuiltinModule("module").createRequire(url)(id);',
  );
}

/** The AI SDK takes zod as one object, which keeps its messages in every language. They are half of its size. */
function dropLocales(code: string): string {
  return code.replace(/^(__export\(locales_exports, \{\n)[^}]*?( {2}en: .*\n)[^}]*/m, "$1$2");
}

/** Deno reads every module that a literal `import()` can reach before it runs any. It does not follow an expression. */
function deferChunks(code: string, chunks: Set<string>): string {
  return code.replaceAll(
    /\bimport\("\.\/([\w.-]+)"\)/g,
    (call, name) => chunks.has(name) ? `import((0,"./${name}"))` : call,
  );
}

/**
 * Minifies the bundler's output in `folder`, and edits it so that a command pays only for the code that it loads.
 * `deno bundle --minify` will not do: it inlines a `using` variable that is read once, which is then never disposed.
 */
export async function finishChunks(folder: string): Promise<void> {
  const files = filesUnder(folder);
  const chunks = new Set(files.map((path) => basename(path)));
  try {
    await Promise.all(files.map(async (path) => {
      const source = dropLocales(deferRequire(Deno.readTextFileSync(path)));
      const { code } = await esbuild.transform(source, { minify: true, treeShaking: true, format: "esm" });
      Deno.writeTextFileSync(path, deferChunks(code, chunks));
    }));
  } finally {
    await esbuild.stop();
  }
}
