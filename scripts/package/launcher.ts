/** The npm package's command. Node runs it on Windows, and wherever install scripts are turned off. */
import { spawn } from "node:child_process";
import process from "node:process";
import { denoArgs, denoPath, packageFile } from "./runtime.ts";

const child = spawn(denoPath(), [...denoArgs(), packageFile("app/main.js"), ...process.argv.slice(2)], {
  stdio: "inherit",
});
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));
child.on("exit", (code, signal) => {
  if (signal === null) process.exit(code);
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});
