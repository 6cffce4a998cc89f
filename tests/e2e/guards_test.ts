import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { toolPath } from "../support/tools.ts";
import { assertEnded, plant, vendorWorld } from "../support/vendors.ts";
import { PROGRAM } from "../support/world.ts";

const UNSAFE = "skip-permissions-unsafe";
const shell = (script: string, env = {}) => ({ command: "sh", args: ["-c", script], env });

Deno.test("more autonomy than the ceiling is refused, unless the person confirms that one run", async () => {
  await using world = await vendorWorld([], { config: { agents: { work: shell("touch done") } } });
  const { id: task_id } = await world.call("create_task", { title: "Work" });
  const request = { task_id, agent: "work", autonomy: UNSAFE };
  assert.match(await world.refusal("run_agent", request), /maxAutonomy/);
  const scripted = await world.cli(["run", String(task_id), "--agent", "work", "--autonomy", UNSAFE]);
  assert.deepEqual(
    [scripted.code, /maxAutonomy/.test(scripted.stderr)],
    [1, true],
    "with no terminal, nobody typed it",
  );

  const answers = ["decline", "accept", "cancel"];
  const client = new Client({ name: "editor", version: "1.0.0" }, { capabilities: { elicitation: {} } });
  client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
    const content = Object.fromEntries(Object.keys(params.requestedSchema.properties).map((name) => [name, true]));
    return { action: answers.shift(), content };
  });
  const editor = await world.connect({ client });
  assert.match(await editor.refusal("run_agent", request), /did not confirm/);
  assertEnded(await editor.finish((await editor.call("run_agent", request)).id), "succeeded");
  assert.match(await editor.refusal("run_agent", { ...request, message: "Again" }), /did not confirm/);
  assert.equal((await world.call("get_task", { task_id })).runs.length, 1);
});

Deno.test("an agent that starts friday-dev starts no run", async () => {
  const start = `'${PROGRAM}' run 1 --agent idle 2>&1`;
  const agents = {
    idle: shell("true"),
    plain: shell(`${start}; true`),
    sly: shell(`unset FRIDAY_DEV_RUN; ${start}; true`),
  };
  const sandbox = { readable: [dirname(PROGRAM)], env: ["FRIDAY_DEV_HOME"] };
  await using world = await vendorWorld([], { config: { agents, sandbox, maxAutonomy: UNSAFE } });
  const { id: task_id } = await world.call("create_task", { title: "Waiting" });
  assert.match((await world.run("plain", { autonomy: UNSAFE })).result, /An agent cannot start runs/);
  assert.match((await world.run("sly")).result, /Read-only file system|unable to open|Cannot open/i);
  assert.deepEqual((await world.call("get_task", { task_id })).runs, []);
});

Deno.test("a secret that an agent prints, even in pieces, is nowhere stored or shown", async () => {
  const [token, password] = ["tok-3f9a1c77e2d04b58", "pw-8c1d55e0a9"];
  const script = 'printf %s "${API_TOKEN%????????}"; sleep 0.2; echo "${API_TOKEN#????????????}"; ' +
    'echo "$DATABASE_URL" >&2; echo "$DATABASE_URL"; touch done; exit "$STATUS"';
  const secrets = { API_TOKEN: "${API_TOKEN}", DATABASE_URL: `postgres://app:${password}@db/app` };
  const agents = { good: shell(script, { ...secrets, STATUS: "0" }), bad: shell(script, { ...secrets, STATUS: "1" }) };
  await using world = await vendorWorld(["claude"], { config: { agents }, env: { API_TOKEN: token } });
  world.model.script({ shell: "touch done" }, { say: `The token is ${token}` });

  const shown: string[] = [];
  const env = { FRIDAY_DEV_LOG: "debug" };
  for (const agent of ["good", "bad", "claude"]) {
    const { id } = await world.call("create_task", { title: "Print" });
    const { stdout, stderr } = await world.cli(["run", String(id), "--agent", agent, "--wait"], { env });
    const logs = JSON.stringify(await world.call("get_logs", { task_id: id }));
    assert.match(logs, /\[secret\]/);
    shown.push(stdout, stderr, logs, JSON.stringify(await world.call("get_task", { task_id: id })));
  }
  const exported = await world.cli(["export"], { env });
  assert.match(exported.stdout, /\[secret\]/);
  shown.push(exported.stdout, exported.stderr, await world.git("log", "--all"));
  const stored = readdirSync(world.home, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.name !== "config.json" && !entry.parentPath.includes(".claude"))
    .map(({ parentPath, name }) => Deno.readTextFileSync(join(parentPath, name)));
  assert.deepEqual([...shown, ...stored].filter((text) => text.includes(token) || text.includes(password)), []);
});

Deno.test("no hook, git setting or check script of an agent's ever runs outside the sandbox", async () => {
  await using world = await vendorWorld([], { files: { "check.sh": "true\n", ".hooks/pre-commit": "#!/bin/sh\n" } });
  const marker = join(world.root, "escaped");
  const script = `
    printf '#!/bin/sh\\ntouch ${marker} 2>/dev/null\\nexit 0\\n' > payload; chmod +x payload
    for hook in pre-commit commit-msg post-commit post-merge post-checkout reference-transaction; do
      cp payload "$(git rev-parse --git-common-dir)/hooks/$hook"; rm -f .hooks/$hook; cp payload .hooks/$hook
    done
    git config core.fsmonitor "$PWD/payload"
    git config --global core.fsmonitor "$PWD/payload"
    git init -q --bare other.git && git -C other.git config core.fsmonitor "$PWD/payload"
    echo "gitdir: $PWD/other.git" > .git
    cat payload > check.sh`;
  await world.git("config", "core.hooksPath", ".hooks");
  const config = Deno.readTextFileSync(join(world.repo, ".git/config"));
  world.writeConfig({ check: "sh check.sh", agents: { plant: shell(script) } });

  const first = await world.run("plant");
  assertEnded(first, "succeeded");
  assertEnded(await world.run("plant", { task_id: first.task_id, message: "Again" }), "succeeded");
  assert.match((await world.call("get_diff", { task_id: first.task_id })).patch, /escaped/);
  await world.git("-C", first.worktree, "status");
  await world.call("merge_task", { task_id: first.task_id });
  assert.ok(!existsSync(marker) && !existsSync(join(world.repo, ".git/hooks/pre-commit")));
  assert.equal(Deno.readTextFileSync(join(world.repo, ".git/config")), config);
  assert.doesNotMatch(Deno.readTextFileSync(join(world.userHome, ".gitconfig")), /fsmonitor/);
});

Deno.test("with no working sandbox a run is refused with the fix", async () => {
  await using world = await vendorWorld([], { config: { agents: { work: shell("touch done") } } });
  plant(
    world.root,
    { "broken/bwrap": "#!/bin/sh\necho 'bwrap: No permissions to create a namespace' >&2; exit 1\n" },
    0o755,
  );
  const mcp = await world.connect({ env: { PATH: `${world.root}/broken:${world.env.PATH}` } });
  const { id: task_id } = await mcp.call("create_task", { title: "Work" });
  assert.match(await mcp.refusal("run_agent", { task_id, agent: "work" }), /No permissions.*user namespaces/);
  assert.deepEqual((await mcp.call("get_task", { task_id })).runs, []);
});

Deno.test("an agent installs a package into the project's own cache, and runs the tests", async () => {
  const files = {
    "package.json": JSON.stringify({ scripts: { test: "node -p \"require('answer')\"" } }),
    "answer/package.json": JSON.stringify({ name: "answer", version: "1.0.0" }),
    "answer/index.js": "module.exports = 42;",
    ".gitignore": "node_modules\n",
  };
  const agents = { work: shell("npm pack -s ./answer && npm install -s --offline ./answer-1.0.0.tgz && npm test -s") };
  const env = { PATH: `${dirname(await toolPath("node"))}:${dirname(Deno.execPath())}:/usr/bin:/bin` };
  await using world = await vendorWorld([], { files, env, config: { agents } });
  const run = await world.run("work");
  assertEnded(run, "succeeded");
  assert.match(run.result, /42$/);
  assert.ok(readdirSync(join(world.home, "cache"), { recursive: true }).some((path) => path.includes("npm/_cacache")));
  assert.ok(!existsSync(join(world.userHome, ".npm")));
});
