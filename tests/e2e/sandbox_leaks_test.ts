import assert from "node:assert/strict";
import { join } from "node:path";
import { copySecrets } from "../../src/config/copy_secrets.ts";
import { Masker } from "../../src/system/secrets.ts";
import { confinementIn, sh, taskIn } from "../support/confinement.ts";
import { assertEnded, plant, vendorWorld } from "../support/vendors.ts";
import { createWorld, PROGRAM } from "../support/world.ts";

const decoys = (names: string[]) => Object.fromEntries(names.map((name) => [name, "token = decoy-token\n"]));

Deno.test("of .git, and of each submodule's, a process sees only what git needs", async () => {
  await using world = await createWorld();
  await using library = await createWorld();
  await world.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.repo, "libs/one");
  await world.git("commit", "-qm", "Add a library");
  await world.git("tag", "-am", "First", "v1");
  await world.git("clone", "-q", "--bare", ".", join(world.root, "origin"));
  await world.git("remote", "add", "origin", join(world.root, "origin"));
  await world.git("fetch", "-q");
  await world.git("remote", "set-head", "origin", "main");
  const [task, other] = [await taskIn(world, "task"), await taskIn(world, "other")];
  const names = ["credentials", "git-crypt/keys/default", "hooks/deploy", "info/notes", "COMMIT_EDITMSG", "lfs/tmp/x"];
  const folders = ["", "modules/libs/one", "worktrees/task", "worktrees/other"];
  for (const folder of folders) plant(join(world.repo, ".git", folder), decoys(names));
  plant(world.repo, {
    ".git/info/exclude": "*.log\n",
    "a.log": "",
    ".git/info/attributes": "README.md filter=git-crypt\n",
  });
  for (const [key, value] of [["clean", "false"], ["required", "true"]]) {
    await world.git("config", `filter.git-crypt.${key}`, value);
  }

  const script =
    `grep -rl decoy-token ${world.repo}/.git; git status --short; git describe; git log -1 --format=%s origin
    git hash-object README.md >/dev/null; git branch --show-current`;
  assert.equal(await sh(script, task), "v1\nAdd a library\ntask");
  assert.equal(await sh(script, { ...other, autonomy: "read-only" }), "v1\nAdd a library\nother");
  assert.equal(
    await sh(`${script}; git -C libs/one log --format=%s`, confinementIn(world)),
    "v1\nAdd a library\nmain\nStart",
  );
});

Deno.test("an agent has a stash of its own, and the person's is neither shown nor popped", async () => {
  const script =
    "git stash; git stash pop || true; echo mine >> a; git stash -q; test $(git stash list | wc -l) = 1; " +
    "git diff --quiet; git stash pop; git stash list; git log --all --format=%s";
  const config = { agents: { work: { command: "sh", args: ["-ec", script] } } };
  await using world = await vendorWorld([], { files: { a: "a\n", b: "b\n" }, config });
  plant(world.repo, { b: "private\n" });
  await world.git("stash", "push", "-m", "private");
  for (const packed of [false, true]) {
    if (packed) await world.git("pack-refs", "--all");
    const run = await world.run("work");
    assertEnded(run, "succeeded");
    assert.doesNotMatch(run.result, /private/);
    assert.equal(await world.git("diff", "--name-only", "main", run.branch), "a");
    const look = "git stash list; git log --all --reflog --format=%s; git show stash; grep -r stash .git/*refs";
    assert.doesNotMatch(await sh(look, confinementIn(world)), /private|refs\/stash/);
  }
  assert.equal(await world.git("stash", "list", "--format=%s"), "On main: private");
});

Deno.test("a folder on PATH opens a tool's libraries, but no project's files and no toolchain's logins", async () => {
  await using world = await createWorld();
  const node = ".nvm/versions/node/v22.1.0";
  plant(world.userHome, {
    ...decoys(["go/src/app/.env", "go/pkg/mod/corp/a.go", "other/src/a", "other/ssl/key.pem", "other/lib/a.rb"]),
    ...decoys([
      "other/bin/.env",
      "plain/src/a",
      "plain/ssl/key.pem",
      "listed/notes",
      "listed/.git/config",
      "odd/src/a",
    ]),
    ...decoys([".local/share/uv/tools/ruff/uv-receipt.toml", ".local/share/pipx/venvs/black/pipx_metadata.json"]),
    ...decoys([".local/pipx/logs/install.log", ".rbenv/vars", ".pyenv/versions/3.12/pip.conf", ".rye/credentials"]),
    ...decoys([".asdf/installs/nodejs/22/etc/npmrc", ".local/share/fnm/node-versions/22/installation/etc/npmrc"]),
    ...decoys([".bun/install/global/bunfig.toml", "conda/ssl/private/key.pem"]),
    ".sdkman/candidates/maven/3/conf/settings.xml":
      "<servers><server><password>decoy-token</password></server></servers>",
    [`${node}/etc/npmrc`]: "registry=https://mirror.test/\n//mirror.test/:_authToken=decoy-token\n",
    ...{ "other/.git/HEAD": "", "conda/conda-meta/history": "" },
  });
  const needed = [
    ...["go/bin/tool", "other/bin/tool", "plain/bin/tool", "plain/lib/a", "listed/tool", "odd/shims/tool"],
    ...["sdk/bin/go", "sdk/pkg/tool/compile", "sdk/src/fmt/a.go", "conda/bin/python", "conda/ssl/cacert.pem"],
    ...[".local/share/uv/tools/ruff/bin/ruff", `${node}/bin/node`, "plain/bin/logs"],
  ];
  plant(world.userHome, Object.fromEntries(needed.map((name) => [name, ""])), 0o755);
  const folders = ["go/bin", "other/bin", "plain/bin", "listed", "odd/shims", "sdk/bin", "conda/bin"];
  const PATH = [world.env.PATH, ...folders.map((folder) => join(world.userHome, folder))].join(":");
  const script = `cd; grep -rls decoy-token .; cat ${needed.join(" ")} ${node}/etc/npmrc`;
  assert.equal((await sh(script, confinementIn(world, { env: { PATH } }))).trim(), "registry=https://mirror.test/");
});

Deno.test("the secrets in copied files are found in each usual format, and ordinary values are left", async () => {
  const secrets = Array.from({ length: 11 }, (_, index) => `s3cr3t${index}Qz8Lw2Xv7Kp4Rt9`);
  const files = {
    ".env": `\ufeffSTAGE=production\r\nexport STRIPE="${secrets[0]}" # live\r\nDB_PASSWORD='${
      secrets[1]
    }'\r\nPORT=30001234\r\n`,
    "web/.env.local": `DATABASE_URL=postgres://app:${secrets[2]}@localhost/app\nAPI=https://api.example.com\n`,
    "config/master.key": `${secrets[3]}\n`,
    "config/database.yml": `test:\n  adapter: postgresql\n  password: ${secrets[4]}\n`,
    "config/account.json": JSON.stringify({
      client_secret: secrets[5],
      private_key: `-----BEGIN PRIVATE KEY-----\n${secrets[6]}\n-----END PRIVATE KEY-----\n`,
    }),
    "config/tls.pem": `-----BEGIN EC PRIVATE KEY-----\n${secrets[7]}\n-----END EC PRIVATE KEY-----\n`,
    "config/.npmrc": `//mirror.test/:_authToken=${secrets[8]}\n`,
    "config/.netrc": `machine example.com login me password ${secrets[9]}\n`,
    "config/base64.key": `${secrets[10]}==\n`,
  };
  await using world = await createWorld();
  plant(world.repo, files);
  const { settings } = confinementIn(world, { config: { copy: ["**/.env*", "./config", "../outside"] } });
  const shown = new Masker(copySecrets(settings)).text(Object.values(files).join(""));
  assert.deepEqual(secrets.filter((secret) => shown.includes(secret)), []);
  for (const plain of ["production", "30001234", "https://api.example.com", "postgresql", "BEGIN EC"]) {
    assert.ok(shown.includes(plain), plain);
  }
});

Deno.test("a key that an agent prints from a copied file reaches neither the log, the result nor the export", async () => {
  const config = { copy: [".env"], agents: { show: { command: "sh", args: ["-c", "cat .env; cat .env >&2"] } } };
  await using world = await vendorWorld([], { files: { ".gitignore": ".env\n" }, config });
  plant(world.repo, { ".env": "STAGE=production\nSTRIPE=s3cr3tQz8Lw2Xv7Kp4Rt9\n" });
  const run = await world.run("show");
  assert.equal(run.result.trim(), "STAGE=production\nSTRIPE=[secret]");
  const exported = await world.cli(["export"]);
  assert.match(exported.stdout, /STRIPE=\[secret\]/);
  assert.doesNotMatch(JSON.stringify(await world.logs(run)) + exported.stdout, /s3cr3t/);
});

Deno.test("in a container, root needs no capability, and a masked /proc is met with the option that unmasks it", async () => {
  const config = { agents: { work: { command: "sh", args: ["-c", "curl -s http://other.test"] } } };
  await using world = await createWorld({ config });
  const inContainer = async (prepare: string, args: string) => {
    const script = `${prepare}; exec setpriv --bounding-set=-sys_admin,-net_admin '${PROGRAM}' ${args}`;
    const line = {
      args: ["--map-root-user", "--mount", "sh", "-ec", script],
      cwd: world.repo,
      env: world.env,
      clearEnv: true,
    };
    const { stdout, stderr } = await new Deno.Command("unshare", line).output();
    return [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes)).join("");
  };
  const { id } = await world.json(["task", "create", "Work"]);
  assert.match(await inContainer("true", `run ${id} --agent work --wait`), /friday-dev allow other\.test/);
  assert.match(
    await inContainer("mount --bind /dev/null /proc/uptime", "doctor"),
    /mount proc.*hides parts of \/proc.*systempaths=unconfined/,
  );
});
