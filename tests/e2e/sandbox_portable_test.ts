/** What must hold under bubblewrap and under Seatbelt alike. These need no namespace of the tests' own. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { macosTools } from "../../src/sandbox/macos_tools.ts";
import { confinementIn, runIn, sh } from "../support/confinement.ts";
import { startDecoy } from "../support/decoy_network.ts";
import { processesNaming } from "../support/processes.ts";
import { PYTHON, toolPath } from "../support/tools.ts";
import { assertEnded, plant, vendorWorld } from "../support/vendors.ts";
import { createWorld, until } from "../support/world.ts";

Deno.test("here-documents, temp folders, git and the listing of the folders above all work", async () => {
  await using world = await createWorld();
  await using run = runIn(world);
  plant(world.repo, { "here.zsh": "cat <<END\nhere\nEND\n" });
  assert.equal(await sh(`${await toolPath("zsh")} -f here.zsh`, run), "here");
  assert.match(await sh("mktemp -d", run), new RegExp(`^${run.temp}/tmp\\.\\w+$`));
  assert.equal(await sh("/usr/bin/git log --format=%s", run), "Start");
  assert.equal(await sh('while test "$PWD" != /; do cd ..; ls >/dev/null; done', run), "");
});

Deno.test("the mktemp that macOS gets uses TMPDIR, and leaves a template alone", async () => {
  await using world = await createWorld();
  const confinement = confinementIn(world);
  const { folder, env } = macosTools(confinement, { PATH: world.env.PATH, mirrors: [] });
  const script = "for args in -d '-d -t own' here.XXXXXX; do mktemp $args; done";
  const made = await sh(script, confinement, { readable: [folder], env });
  assert.match(made, new RegExp(`^${confinement.temp}/tmp\\.\\w+\n${confinement.temp}/own\\.\\w+\nhere\\.\\w+$`));
});

Deno.test("a process can open a terminal of its own, but not one of the user's", async () => {
  await using world = await createWorld();
  const hold = "import os, sys; print(os.ttyname(os.openpty()[1]), flush=True); sys.stdin.read()";
  await using holder = new Deno.Command(PYTHON, { args: ["-c", hold], stdin: "piped", stdout: "piped" }).spawn();
  const output = holder.stdout.getReader();
  const terminal = new TextDecoder().decode((await output.read()).value).trim();
  const own = `${PYTHON} -c 'import os; a, b = os.openpty(); os.write(b, b"own"); print(os.read(a, 3).decode())'`;
  assert.equal(await sh(`(: <${terminal}) 2>/dev/null && echo opened; ${own}`, confinementIn(world)), "own");
  await Promise.all([holder.stdin.close(), output.cancel()]);
});

Deno.test("a system program that leaves its session ends with the command that started it", async () => {
  await using world = await createWorld();
  const mark = join(world.repo, "stray");
  plant(world.repo, { "stray.sh": 'touch "$1"; while :; do sleep 0.1; done' });
  const start = `perl -MPOSIX -e 'exit if fork; setsid; exec @ARGV' env -i /bin/sh stray.sh ${mark} >/dev/null 2>&1`;
  await sh(`${start}; until test -e ${mark}; do sleep 0.05; done`, confinementIn(world));
  assert.ok(existsSync(mark));
  await until(() => processesNaming(mark).length === 0);
});

Deno.test("a run reaches its own server and a listed port, but no other port and no other host", async () => {
  using listed = startDecoy("127.0.0.1");
  using unlisted = startDecoy("127.0.0.1");
  await using world = await createWorld();
  await using run = runIn(world, { config: { sandbox: { allowHosts: [`localhost:${listed.port}`] } } });
  const own = "import socket as s; a = s.create_server(('127.0.0.1', 0)); s.create_connection(a.getsockname())";
  const script = `${PYTHON} -c "${own}"; curl -s ${listed.url()} ${unlisted.url()} http://other.test/`;
  assert.match(await sh(script, run), /^reachedfriday-dev refused the connection: other\.test/);
  assert.deepEqual(unlisted.requests, []);
});

Deno.test("Codex starts in the sandbox, and runs a command", async () => {
  await using world = await vendorWorld(["codex"]);
  world.model.script({ shell: "touch made" });
  const run = await world.run("codex");
  assertEnded(run, "succeeded");
  assert.equal(run.changed_files, 1);
});
