import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { ROOT, run, scratchFolder } from "../../scripts/shell.ts";

const FILE = `friday-dev-${Deno.build.target}`;
const binary = (version: string) => `#!/bin/sh\necho friday-dev ${version}\n`;
const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");
const releaseOf = (text: string) => ({
  [FILE]: text,
  SHA256SUMS: `${sha256("x")}  ${FILE}.sig\n${sha256(text)}  ${FILE}\n`,
});

/** Runs install.sh against a server on the loopback that holds `files`. */
async function install(files: Record<string, string>, home: string, ...args: string[]) {
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, ({ url }) => {
    const body = files[new URL(url).pathname.replace("/v1/", "")];
    return new Response(body, { status: body === undefined ? 404 : 200 });
  });
  const { code, stdout, stderr } = await new Deno.Command("sh", {
    args: [join(ROOT, "install.sh"), `http://127.0.0.1:${server.addr.port}/v1/`, ...args],
    env: { HOME: home, PATH: "/usr/bin:/bin" },
    clearEnv: true,
  }).output();
  return { code, stdout: new TextDecoder().decode(stdout), stderr: new TextDecoder().decode(stderr) };
}

Deno.test("install.sh installs this system's binary in ~/.local/bin, and says that PATH lacks it", async () => {
  using home = scratchFolder();
  const { code, stdout, stderr } = await install(releaseOf(binary("1")), home.path);
  assert.equal(code, 0, stderr);
  assert.match(stdout, /Add .*\.local\/bin to your PATH/);
  assert.equal(await run(join(home.path, ".local/bin/friday-dev"), []), "friday-dev 1\n");
});

Deno.test("install.sh upgrades in a named folder, with checksums as Windows tools write them", async () => {
  using home = scratchFolder();
  const root = join(home.path, "my tools");
  await install(releaseOf(binary("1")), home.path, root);
  await install({ [FILE]: binary("2"), SHA256SUMS: `${sha256(binary("2"))} *${FILE}\r\n` }, home.path, root);
  assert.equal(await run(join(root, "bin/friday-dev"), []), "friday-dev 2\n");
});

Deno.test("install.sh refuses a bad release, runs nothing unchecked, and leaves the earlier version", async () => {
  using home = scratchFolder();
  await install(releaseOf(binary("1")), home.path);
  const good = releaseOf(binary("2"));
  const releases: [Record<string, string>, RegExp][] = [
    [{ ...good, [FILE]: '#!/bin/sh\ntouch "$HOME/.local/bin/ran"\n' }, /does not match its checksum/],
    [{ ...good, SHA256SUMS: "" }, /does not list/],
    [{ [FILE]: binary("2") }, /SHA256SUMS could not be downloaded/],
    [{ SHA256SUMS: good.SHA256SUMS }, /could not be downloaded/],
    [releaseOf("#!/bin/sh\nexit 127\n"), /does not run here/],
  ];
  for (const [files, cause] of releases) {
    const { code, stderr } = await install(files, home.path);
    assert.equal(code, 1);
    assert.match(stderr, cause);
    const bin = join(home.path, ".local/bin");
    assert.deepEqual([...Deno.readDirSync(bin)].map(({ name }) => name), ["friday-dev"]);
    assert.equal(await run(join(bin, "friday-dev"), []), "friday-dev 1\n");
  }
});
