/** Measures the built program against its targets: `bench [SECTION...]`. Linux on x86-64 only. */
import { cpus, release, totalmem } from "node:os";
import { join } from "node:path";
import { SECTIONS } from "./bench/sections.ts";
import { bundleApp } from "./build/app.ts";
import { deno, main, ROOT } from "./shell.ts";
import { runIsolated } from "./test/isolate.ts";

await main(async () => {
  const known = Object.keys(SECTIONS);
  const names = Deno.args.length > 0 ? Deno.args : known.filter((name) => !SECTIONS[name]?.slow);
  if (names.some((name) => !known.includes(name))) throw new Error(`The sections are ${known.join(", ")}.`);
  if (Deno.build.target !== "x86_64-unknown-linux-gnu") throw new Error("The benchmark needs Linux on x86-64.");

  await deno(["install", "--quiet", "--frozen"]);
  await bundleApp();
  const machine = `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Linux ${release()}`;
  console.log(`${machine}, Deno ${Deno.version.deno}, load ${Deno.loadavg()[0]?.toFixed(2)}`);
  const short: string[] = [];
  for (const name of names) {
    const line = { command: Deno.execPath(), args: ["run", "-A", join(ROOT, "scripts/bench/run_section.ts"), name] };
    const code = await SECTIONS[name]?.install?.()
      ? await runIsolated(line)
      : (await new Deno.Command(line.command, { args: line.args }).spawn().status).code;
    if (code !== 0) short.push(`${name} ${code === 2 ? "missed a target" : "failed"}`);
  }
  if (short.length > 0) throw new Error(`\n${short.join("; ")}.`);
  console.log("\nEvery target was met.");
});
