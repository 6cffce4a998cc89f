import { join } from "node:path";
import { deno, run } from "../shell.ts";
import { APP, DENO_ARGS } from "./app.ts";

/** Whether DENORT_BIN names plain Deno. Compiling then succeeds, but gives Deno again and not the program. */
export async function runtimeIsDeno(): Promise<boolean> {
  const runtime = Deno.env.get("DENORT_BIN");
  return runtime ? (await run(runtime, ["--version"]).catch(() => "")).startsWith("deno ") : false;
}

export async function hasRealRuntime(): Promise<boolean> {
  return Boolean(Deno.env.get("DENORT_BIN")) && !await runtimeIsDeno();
}

interface CompileOptions {
  /** Default: this system. */
  target?: string;
  /** Default: DENORT_BIN, or else the runtime that Deno downloads. */
  runtime?: string;
}

/** Compiles the bundle in dist/app, with the flags that it runs with. */
export async function compileApp(output: string, { target, runtime }: CompileOptions = {}): Promise<void> {
  // A compiled program keeps V8's code cache under a fixed name in the shared temp folder, where others can write.
  const flags = [...DENO_ARGS.slice(1), "--no-check", "--no-code-cache", ...target ? ["--target", target] : []];
  await deno(["compile", ...flags, "--include", APP, "--output", output, join(APP, "main.js")], {
    env: runtime ? { DENORT_BIN: runtime } : {},
  });
}
