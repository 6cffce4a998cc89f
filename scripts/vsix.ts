/** Packages the VS Code extension in dist. */
import { buildExtension } from "./build/extension.ts";
import { DIST } from "./build/app.ts";
import { main } from "./shell.ts";

await main(async () => console.log(await buildExtension(DIST)));
