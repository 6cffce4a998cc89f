/** Makes the npm package's command start Deno at once, without Node's start-up time and memory. */
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, relative } from "node:path";
import process from "node:process";
import { denoArgs, denoPath, packageFile } from "./runtime.ts";

if (process.platform !== "win32") {
  const launcher = packageFile("bin/friday-dev.js");
  const runtime = relative(dirname(launcher), denoPath());
  const start = `exec "$bin/${runtime}" ${denoArgs().join(" ")} "\${bin%/*}/app/main.js" "$@"`;
  // The second line is a command to sh and a comment to Node, which some package managers use whatever line 1 says.
  const head = `#!/bin/sh\n":" //; bin=$(readlink -f -- "$0"); bin=\${bin%/*}; ${start}\n`;
  const body = readFileSync(launcher, "utf8").replace(/^#!.*\n(":".*\n)?/, "");
  // A new file, because the old one may be a hard link into a shared store.
  writeFileSync(`${launcher}.tmp`, head + body, { mode: 0o755 });
  renameSync(`${launcher}.tmp`, launcher);
}
