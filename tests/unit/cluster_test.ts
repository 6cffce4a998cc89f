import assert from "node:assert/strict";
import { join } from "node:path";
import { run } from "../../scripts/shell.ts";
import { connectionOptions } from "../../src/cluster/address.ts";
import { loadSettings } from "../../src/config/load.ts";
import { readBundle, readUntrustedBundle, writeBundle } from "../../src/git/bundle.ts";
import { knownCommits } from "../../src/git/repository.ts";
import { git } from "../../src/git/run.ts";
import { openHome } from "../../src/system/home.ts";
import { createWorld, type World } from "../support/world.ts";

/** Nothing connects: this only reads the settings. */
function optionsFor(world: World, cluster: object) {
  world.writeConfig({ cluster });
  return connectionOptions(loadSettings(openHome(world.env), world.env, null));
}

Deno.test("an address beyond loopback needs both TLS and credentials", async () => {
  await using world = await createWorld();
  const refusals: [string, RegExp][] = [
    ["nats://nats.invalid", /needs TLS .* and credentials/],
    ["nats://me:word-12345@nats.invalid", /^(?!.*word-12345).*needs TLS \(begin it with tls:\/\/\)\.$/],
    ["tls://nats.invalid:4222", /needs credentials/],
    ["nats://127.0.0.1.invalid", /needs TLS/],
    ["nats://localhost@nats.invalid", /needs TLS/],
    ["localhost:4222", /not a NATS address/],
    ["tls://me:100%@nats.invalid", /percent-encoded/],
  ];
  for (const [url, message] of refusals) assert.throws(() => optionsFor(world, { url }), { message }, url);
  assert.throws(
    () => optionsFor(world, { url: "nats://localhost", caFile: "gone.pem" }),
    /Cannot read cluster\.caFile/,
  );
  for (const url of ["nats://LOCALHOST:1", "nats://127.0.0.2", "nats://[::1]:4222"]) {
    assert.equal(optionsFor(world, { url }).tls, undefined);
  }
  const { servers, user, pass, tls } = optionsFor(world, { url: "tls://me:a%40b@nats.invalid:4222" });
  assert.deepEqual([servers, user, pass, typeof tls], ["nats.invalid:4222", "me", "a@b", "object"]);
  assert.equal(optionsFor(world, { url: "tls://s3cret@nats.invalid" }).token, "s3cret");
});

async function emptyRepository(world: World): Promise<string> {
  await run("git", ["init", "--quiet", "other"], { cwd: world.root });
  return join(world.root, "other");
}

Deno.test("a bundle holds only what the other side lacks, and changes no ref on either", async () => {
  await using world = await createWorld();
  const [other, file] = [await emptyRepository(world), join(world.root, "b")];
  const first = await world.git("rev-parse", "HEAD");
  await world.git("commit", "--allow-empty", "-m", "Second");
  const second = await world.git("rev-parse", "HEAD");
  assert.equal(await writeBundle(world.repo, { file, wants: [first], haves: [second] }), false);

  assert.ok(await writeBundle(world.repo, { file, wants: [second, first], haves: [first, "1".repeat(40)] }));
  await assert.rejects(readUntrustedBundle(other, file), /git refused the bundle/);
  await writeBundle(world.repo, { file: `${file}0`, wants: [first], haves: [] });
  await readBundle(other, `${file}0`);
  await readUntrustedBundle(other, file);
  assert.deepEqual(await knownCommits(other, [first, second, "1".repeat(40)]), [first, second]);
  assert.equal(await git(other, ["for-each-ref"]), "");
  assert.equal(await world.git("for-each-ref", "--format=%(refname)"), "refs/heads/main");
});

Deno.test("a bundle that is cut short, or holds a tree that git would not check out, is refused", async () => {
  await using world = await createWorld();
  const [other, file] = [await emptyRepository(world), join(world.root, "b")];
  const stdin = `040000 tree ${await world.git("rev-parse", "HEAD^{tree}")}\t.git\n`;
  const commit = await world.git("commit-tree", "-m", "Odd", await git(world.repo, ["mktree"], { stdin }));
  await writeBundle(world.repo, { file, wants: [commit], haves: [] });
  await assert.rejects(readUntrustedBundle(other, file), /hasDotgit/);
  assert.deepEqual(await knownCommits(other, [commit]), []);
  for (const length of [150, 0]) {
    Deno.truncateSync(file, length);
    await assert.rejects(readUntrustedBundle(other, file), /git refused the bundle/);
  }
});
