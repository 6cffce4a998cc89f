import { cpSync } from "node:fs";
import { join } from "node:path";
import { APP } from "../build/app.ts";
import { deno, ROOT, run, scratchFolder } from "../shell.ts";
import { MANIFEST } from "./manifest.ts";

/** Packs dist/app, its command and the SDK as an npm tarball in `folder`, and gives its path. */
export async function packTarball(folder: string): Promise<string> {
  using draft = scratchFolder();
  const inside = (path: string): string => join(draft.path, path);
  cpSync(APP, inside("app"), { recursive: true });
  Deno.removeSync(inside("app/friday-dev"));
  for (const name of ["README.md", "LICENSE"]) Deno.copyFileSync(join(ROOT, name), inside(name));
  Deno.writeTextFileSync(inside("package.json"), `${JSON.stringify(MANIFEST, null, 2)}\n`);

  await deno(["bundle", "--quiet", "--declaration", "--external=zod", "--outdir", inside("sdk"), "src/sdk/mod.ts"]);
  await deno(["bundle", "--quiet", "--output", inside("bin/postinstall.js"), "scripts/package/postinstall.ts"]);
  const launcher = await deno(["bundle", "--quiet", "scripts/package/launcher.ts"]);
  Deno.writeTextFileSync(inside(MANIFEST.bin["friday-dev"]), `#!/usr/bin/env node\n${launcher}`, { mode: 0o755 });

  const name = await run("npm", ["pack", "--silent", "--pack-destination", folder], { cwd: draft.path });
  return join(folder, name.trim());
}
