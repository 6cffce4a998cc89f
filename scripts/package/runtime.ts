import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

/** A file of the installed package. This module runs from its `bin` folder, under Node. */
export function packageFile(path: string): string {
  return fileURLToPath(new URL(`../${path}`, import.meta.url));
}

/** The executable of the `deno` package. Its own command would add a process and pass on no signal. */
export function denoPath(): string {
  return createRequire(import.meta.url)("deno/install_api.cjs").runInstall();
}

/** Deno's arguments, up to the entry file. */
export function denoArgs(): string[] {
  return JSON.parse(readFileSync(packageFile("package.json"), "utf8")).denoArgs;
}
