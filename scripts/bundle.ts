/** Builds dist/app, the program as it runs with only Deno on PATH. */
import { bundleApp } from "./build/app.ts";
import { main } from "./shell.ts";

await main(bundleApp);
