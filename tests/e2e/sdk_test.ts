import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { dirname, join } from "node:path";
import { deno, ROOT, run } from "../../scripts/shell.ts";
import { addAgents, exec, execData, pythonAgent, typescriptAgent, writeFiles } from "../support/code_agents.ts";
import { localServer } from "../support/tool_fixtures.ts";
import { PYTHON, toolPath } from "../support/tools.ts";
import { createWorld, PROGRAM, type World } from "../support/world.ts";

const FIXTURES = join(ROOT, "tests/fixtures");
/** It has the public friday-agent-sdk. */
const publicPython = await toolPath("python3");

function unittest(world: World, cwd: string, { python = PYTHON, program = PROGRAM } = {}): Promise<string> {
  const env = { ...world.env, FRIDAY_DEV_BIN: program };
  return run("sh", ["-c", '"$0" -B -m unittest 2>&1', python], { cwd, env, clearEnv: true });
}

Deno.test("the Python SDK has every name, keyword and default of the public friday-agent-sdk", async () => {
  const surface = async (env: Record<string, string>) =>
    JSON.parse(await run(publicPython, ["-B", join(FIXTURES, "python_surface.py")], { env, clearEnv: true }));
  const [theirs, ours] = await Promise.all([surface({}), surface({ PYTHONPATH: join(ROOT, "src/sdk/python") })]);
  assert.notEqual(ours.file, theirs.file);
  assert.ok(theirs.names.includes("StreamEmitter.emit(event_type=)"));
  assert.deepEqual(theirs.names.filter((name: string) => !ours.names.includes(name)), []);
  assert.equal(ours.version, theirs.version);
});

Deno.test("unit tests that pass with the public SDK pass with the one that agent sdk writes", async () => {
  await using world = await createWorld();
  cpSync(join(FIXTURES, "python_agents/unit_tested"), world.repo, { recursive: true });
  assert.match(await unittest(world, world.repo, { python: publicPython }), /Ran 6 tests[^]*OK/);
  await world.json(["agent", "sdk", ".", "--python"]);
  assert.match(await unittest(world, world.repo), /Ran 6 tests[^]*OK/);
  await assert.rejects(unittest(world, world.repo, { program: "gone" }), /gone was not found.*FRIDAY_DEV_BIN/);
});

Deno.test("the guide's unit tests pass as written", async () => {
  await using world = await createWorld();
  const guide = Deno.readTextFileSync(join(ROOT, "docs/code-agents.md"));
  const files = [...guide.matchAll(/^```(?:ts|python)\n((?:\/\/|#) (\w+\.(?:ts|py))\n[^]*?)^```$/gm)];
  assert.equal(files.length, 4);
  addAgents(world, Object.fromEntries(files.map(([, text, name]) => [name, text])));
  await world.json(["agent", "sdk"]);
  await world.json(["agent", "sdk", "--python"]);
  const cwd = join(world.home, "agents");
  assert.match(await unittest(world, cwd), /Ran 1 test[^]*OK/);
  assert.match(await deno(["test", "--quiet", "--no-check", "--allow-env"], { cwd }), /1 passed/);
  await using tracker = localServer(() => Response.json({ title: "Slow" }));
  const profile = { env: { TRACKER: tracker.url } };
  world.writeConfig({ http: { allowHosts: ["127.0.0.1"] }, agents: { "ticket": profile, "py-ticket": profile } });
  for (const id of ["ticket", "py-ticket"]) assert.equal(await execData(world, [id, '{"number": 7}']), "Slow");
});

Deno.test("a profile's variables reach an agent that declares none, masked, but a model's key does not", async () => {
  const env = { SITE: "acme.test", GH_TOKEN: "tok-1234567890", ANTHROPIC_API_KEY: "key-1234567890" };
  await using world = await createWorld({ config: { agents: { ts: { env }, py: { env } } }, env: { OTHER: "x" } });
  addAgents(world, {
    "a.ts": typescriptAgent("ts", "return ok([ctx.env, ctx.env.GH_TOKEN.length]);"),
    "b.py": pythonAgent("py", 'return ok([ctx.env, len(ctx.env["GH_TOKEN"])])'),
  });
  for (const name of ["ts", "py", join(world.home, "agents/b.py")]) {
    assert.deepEqual(await execData(world, [name, ""]), [{ SITE: "acme.test", GH_TOKEN: "[secret]" }, 14]);
  }
});

Deno.test("events take the public SDK's keywords and event types, and the earlier keywords", async () => {
  await using world = await createWorld();
  const body = `ctx.stream.progress(content="a"); ctx.stream.intent(content="b")
ctx.stream.emit(event_type="c", data="d"); ctx.stream.emit("data-tool-progress", {"toolName": "e", "content": "f"})
ctx.stream.progress(text="g"); ctx.stream.intent(text="h"); ctx.stream.emit(type="i", data=[1])
return ok(None)`;
  addAgents(world, { "a.py": pythonAgent("py", body) });
  assert.match((await exec(world, ["py", ""])).log, /^a\nintent: b\nc: d\ne: f\ng\nintent: h\ni: \[1\]$/m);
});

Deno.test("a step's string of JSON is the next step's input, with its config and its artifacts", async () => {
  await using world = await createWorld();
  const store = join(world.home, "agents/store");
  writeFiles(dirname(store), { store: Deno.readTextFileSync(join(FIXTURES, "python_agents/npx")) });
  const mcp = { store: { transport: { type: "stdio", command: store, args: ["-y", "artifacts"] } } };
  const result = { image: "app:7", report: { artifactRef: { id: "r1", summary: "Sizes" } } };
  addAgents(world, {
    "build.py": pythonAgent("build", `return ok(json.dumps(${JSON.stringify(result)}))`, { top: "; import json" }),
    "a.ts": typescriptAgent(
      "ts",
      `const { input } = ctx;
      const { image } = parseInput(prompt, z.object({ image: z.string() }));
      return ok([image, input.config.image, input.raw.config.image, input.artifactRefs(), await input.artifactJson("report")]);`,
      { mcp },
    ),
    "b.py": pythonAgent(
      "py",
      `given = ctx.input
image = parse_input(prompt)["image"]
return ok([image, given.config["image"], given.raw["config"]["image"], given.artifact_refs(), given.artifact_json("report")])`,
      { fields: `mcp=${JSON.stringify(mcp)}` },
    ),
  });
  const { call, finish } = await world.connect();
  const build = await call("create_task", { title: "Build" });
  await finish((await call("run_agent", { task_id: build.id, agent: "build" })).id);
  await call("update_task", { task_id: build.id, status: "done" });
  for (const agent of ["ts", "py"]) {
    const ship = await call("create_task", { title: "Ship", depends_on: [build.id] });
    const { result, error } = await finish((await call("run_agent", { task_id: ship.id, agent })).id);
    const references = [{ id: "r1", type: "Artifact", summary: "Sizes" }];
    assert.deepEqual(JSON.parse(result), ["app:7", "app:7", "app:7", references, { of: "r1" }], error);
  }
});

Deno.test("JSON in the code that a review quotes is not input, and JSON in a comment's own words is", async () => {
  await using world = await createWorld();
  const body = `open("ci.json", "w").write('{"version": "quoted"}\\n')
return ok(parse_input(prompt, make_dataclass("Input", [("version", str)])).version)`;
  addAgents(world, { "a.py": pythonAgent("py", body) });
  const { call, finish } = await world.connect();
  const { api } = await world.serve();
  const { id: task_id } = await call("create_task", { title: 'Set {"version": "asked"}' });
  await finish((await call("run_agent", { task_id, agent: "py" })).id);
  for (const [text, version] of [["Why?", "asked"], ['Use {"version": "new"}', "new"], ["Again", "new"]]) {
    const review = await api("send_review", { task_id, comments: [{ path: "ci.json", line: 1, text }] });
    const { result, error } = await finish(review.id);
    assert.equal(result, `"${version}"`, error);
  }
});
