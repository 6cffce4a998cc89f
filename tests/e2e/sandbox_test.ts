import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { confine } from "../../src/sandbox/confine.ts";
import { shellCommand } from "../../src/system/command.ts";
import { confinementIn, outputOf, sh } from "../support/confinement.ts";
import { plant } from "../support/vendors.ts";
import { createWorld, until } from "../support/world.ts";

Deno.test("in the user's own checkout, .git and .friday-dev stay read-only and in place", async () => {
  await using world = await createWorld({ files: { ".friday-dev/config.json": "{}" } });
  const attempts = ["touch .git/hooks/x", "touch .friday-dev/x", "mv .git moved", "mv .friday-dev moved", "touch file"];
  const output = await sh(
    attempts.map((line) => `${line} 2>/dev/null && echo ${line}`).join("\n"),
    confinementIn(world),
  );
  assert.equal(output, "touch file");
});

Deno.test("starting in the home folder, or above it, does not open that folder", async () => {
  await using world = await createWorld();
  plant(world.userHome, { ".ssh/id": "secret" });
  for (const worktree of [world.userHome, world.root]) {
    const output = await sh(
      "cat ~/.ssh/id; echo x > ~/.bashrc; echo ran",
      confinementIn(world, { worktree, gitDir: null }),
    );
    assert.match(output, /No such file.*ran/s);
    assert.ok(!existsSync(join(world.userHome, ".bashrc")));
  }
});

Deno.test("links that an agent plants reveal nothing to its next process", async () => {
  await using world = await createWorld();
  plant(world.userHome, { "private/tool": "#!/bin/sh\n# secret\n" }, 0o755);
  const bin = join(world.repo, "tools/bin");
  const confinement = confinementIn(world, { env: { PATH: `${world.env.PATH}:${bin}` } });
  await sh(
    `mkdir -p ${bin}; ln -s ~/private/tool ${bin}; ln -s ~/private .friday-dev; ln -s ~/private source`,
    confinement,
  );
  const output = await sh("cat ~/private/tool", confinement, { readable: [join(world.repo, "source")] });
  assert.match(output, /No such file/);
});

Deno.test("a home folder and a toolchain that are reached through links work", async () => {
  await using world = await createWorld();
  plant(world.root, { "disk/nvm/bin/tool": "#!/bin/sh\necho works\n" }, 0o755);
  Deno.symlinkSync("../disk/nvm", join(world.userHome, ".nvm"));
  Deno.symlinkSync("user", join(world.root, "alias"));
  assert.equal(
    await sh("~/.nvm/bin/tool", confinementIn(world, { env: { HOME: join(world.root, "alias") } })),
    "works",
  );
});

Deno.test("variables arrive unchanged, but neither act on the sandbox's program nor show in its arguments", async () => {
  await using world = await createWorld();
  const value = `it's "$(odd)"\n\\ é`;
  const spawn = await confine(shellCommand('printf %s "$ODD"'), confinementIn(world), {
    env: { ODD: value, LD_BIND_NOW: "1" },
  });
  assert.equal(await outputOf(spawn), value);
  assert.ok(!("LD_BIND_NOW" in spawn.env) && !spawn.args.join().includes("(odd)"));
});

Deno.test("a token in the git config stays hidden when the user's git rewrites that file", async () => {
  await using world = await createWorld();
  await world.git("config", "http.https://example.com/.extraheader", "Authorization: basic decoy-token");
  const script = "touch waiting; until test -e go; do sleep 0.05; done; cat .git/config; git log --format=%s";
  const output = sh(script, confinementIn(world));
  await until(() => existsSync(join(world.repo, "waiting")));
  await world.git("config", "user.name", "Changed");
  plant(world.repo, { go: "" });
  assert.match(await output, /repositoryformatversion.*Start/s);
  assert.doesNotMatch(await output, /decoy-token/);
});

Deno.test("from a subfolder of the checkout git sees the whole, but only that folder is written", async () => {
  await using world = await createWorld({ files: { "web/a": "", "api/b": "", ".gitignore": ".env\n" } });
  plant(world.repo, { ".env": "secret" });
  const script = "touch new; touch ../api/new; cat ../.env; git status --short";
  const output = await sh(`{ ${script}; } 2>/dev/null`, confinementIn(world, { worktree: join(world.repo, "web") }));
  assert.equal(output, "?? new");
});

Deno.test("friday-dev's home cannot be moved aside when it lies deep in the working folder", async () => {
  await using world = await createWorld();
  world.env.FRIDAY_DEV_HOME = join(world.repo, "a/b/home");
  assert.equal(await sh("mv a c 2>/dev/null || mv a/b a/c 2>/dev/null || echo stays", confinementIn(world)), "stays");
});
