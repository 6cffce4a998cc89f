/** Builds the npm tarball in dist. */
import { bundleApp, DIST } from "./build/app.ts";
import { packTarball } from "./package/tarball.ts";
import { main } from "./shell.ts";

await main(async () => {
  await bundleApp();
  console.log(await packTarball(DIST));
});
