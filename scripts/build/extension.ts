import { dirname, join } from "node:path";
import { MANIFEST } from "../../src/vscode/manifest.ts";
import { makeFolder } from "../../src/system/files.ts";
import { deno, ROOT, run, scratchFolder } from "../shell.ts";
import { toolPath } from "../tools/install.ts";

const COPIES = { "LICENSE": "LICENSE", "icon.svg": "src/vscode/icon.svg", "README.md": "docs/vscode.md" };

/** Writes the VS Code extension to `folder` as a .vsix, and gives its path. */
export async function buildExtension(folder: string): Promise<string> {
  using scratch = scratchFolder();
  const output = join(scratch.path, "extension.js");
  await deno([
    "bundle",
    "--quiet",
    "--platform=browser",
    "--format=cjs",
    "--external=vscode",
    "--external=node:*",
    "-o",
    output,
    "src/vscode/extension.ts",
  ]);
  Deno.writeTextFileSync(join(scratch.path, "package.json"), JSON.stringify(MANIFEST, null, 2));
  for (const [name, source] of Object.entries(COPIES)) Deno.copyFileSync(join(ROOT, source), join(scratch.path, name));

  const vsix = join(makeFolder(folder), `${MANIFEST.name}-${MANIFEST.version}.vsix`);
  const env = { PATH: `${dirname(await toolPath("node"))}:${Deno.env.get("PATH")}` };
  const flags = ["--no-dependencies", "--allow-missing-repository", "--no-rewrite-relative-links"];
  await run(await toolPath("vsce"), ["package", ...flags, "--out", vsix], { cwd: scratch.path, env });
  return vsix;
}
