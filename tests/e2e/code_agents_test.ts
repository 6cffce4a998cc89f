import assert from "node:assert/strict";
import { join } from "node:path";
import { deno, run } from "../../scripts/shell.ts";
import { addAgents, exec, execData, pythonAgent, typescriptAgent, writeFiles } from "../support/code_agents.ts";
import { toolPath } from "../support/tools.ts";
import { type Answer, createWorld } from "../support/world.ts";

Deno.test("exec runs an agent by id, file or folder, with its prompt unchanged and the files beside it", async () => {
  await using world = await createWorld();
  addAgents(world, {
    "greeting.ts": 'export const GREETING: string = "hello";',
    "one.ts": `${typescriptAgent("echo", "return ok([GREETING, prompt]);")}import { GREETING } from "./greeting.ts";`,
    "two/agent.py": pythonAgent("py-echo", "return ok([GREETING, prompt])", { top: "; from words import GREETING" }),
    "two/words.py": 'GREETING = "hello"',
  });
  const prompt = " - naïve 🙂\r\n## Signal\n";
  for (const name of ["echo", "py-echo", join(world.home, "agents/one.ts"), join(world.home, "agents/two")]) {
    assert.deepEqual(await execData(world, [name], { stdin: prompt }), ["hello", prompt]);
  }
  assert.equal(
    (await world.cli(["exec", "echo", "hi"], { cwd: world.root })).stdout,
    '{"ok":true,"data":["hello","hi"]}\n',
  );
  assert.deepEqual([...Deno.readDirSync(join(world.home, "agents/two"))].length, 2);

  addAgents(world, { "greeting.ts": 'export const GREETING = "changed";' });
  assert.equal((await execData(world, ["echo", ""]))[0], "changed");
});

Deno.test("exec says what is wrong with its arguments", async () => {
  await using world = await createWorld();
  assert.equal((await world.cli(["exec"])).code, 2);
  assert.equal((await world.cli(["exec", "x", "--autonomy", "some"])).code, 2);
  assert.match((await exec(world, ["nobody", ""])).error, /no agent "nobody"/);
  assert.match((await exec(world, ["./gone.ts", ""])).error, /no agent at \.\/gone\.ts/);
  assert.match((await exec(world, ["claude", ""])).error, /not a code agent/);
  assert.match((await exec(world, ["README.md/", ""])).error, /no agent at/);
});

Deno.test("an id that comes from an imported file is looked up afresh when that file changes", async () => {
  await using world = await createWorld();
  addAgents(world, {
    "lib/id.ts": 'export const id = "before";',
    "one.ts": `${typescriptAgent("x", "return ok(id);").replace('"id":"x"', "id")}import { id } from "./lib/id.ts";`,
  });
  assert.equal(await execData(world, ["before", ""]), "before");
  addAgents(world, { "lib/id.ts": 'export const id = "after";' });
  assert.equal(await execData(world, ["after", ""]), "after");
});

Deno.test("both languages get the same context: declared variables, config, session, events and extras", async () => {
  await using world = await createWorld({
    env: { ZONE: "UTC", API_TOKEN: "tok-1234567890", OTHER_TOKEN: "tok-0987654321" },
  });
  world.writeConfig({ agents: { ts: { config: { depth: 2 } }, py: { config: { depth: 2 } } } });
  const environment = {
    required: [{ name: "ZONE" }, { name: "API_TOKEN" }],
    optional: [{ name: "SIZE", default: "s" }, { name: "UNSET" }],
  };
  addAgents(world, {
    "a.ts": typescriptAgent(
      "ts",
      `
      ctx.stream.progress("working", "saw"); ctx.stream.intent("finish"); ctx.stream.emit("count", { n: 1 });
      const extras = { reasoning: "because", artifactRefs: [{ id: "a1", type: "file", summary: "s" }] };
      const leaked = Deno.env.get("OTHER_TOKEN") ?? null;
      return ok([ctx.env, ctx.config, ctx.session.workspaceId, ctx.outputSchema, ctx.skills, ctx.input.get("x", 5), leaked], extras);`,
      { environment, outputSchema: { type: "array" } },
    ),
    "b.py": pythonAgent(
      "py",
      `ctx.stream.progress("working", tool_name="saw"); ctx.stream.intent("finish"); ctx.stream.emit("count", {"n": 1})
extras = AgentExtras(reasoning="because", artifact_refs=[ArtifactRef("a1", "file", "s")], outline_refs=[OutlineRef("git", "t")])
leaked = __import__("os").environ.get("OTHER_TOKEN")
return ok([ctx.env, ctx.config, ctx.session.workspace_id, ctx.output_schema, ctx.skills, ctx.input.get("x", 5), leaked], extras)`,
      { fields: `environment=${JSON.stringify(environment)}, output_schema={"type": "array"}` },
    ),
  });
  for (const name of ["ts", "py", join(world.home, "agents/a.ts")]) {
    const { data, log } = await exec(world, [name, ""]);
    const env = { ZONE: "UTC", API_TOKEN: "[secret]", SIZE: "s" };
    assert.deepEqual(data, [env, { depth: 2 }, world.repo, { type: "array" }, [], 5, null]);
    assert.match(log, /saw: working\nintent: finish\ncount: \{"n":1\}\nbecause\nartifact: \{"id":"a1"/);
  }
});

Deno.test("missing variables are all named before any server starts", async () => {
  await using world = await createWorld();
  const environment = { required: [{ name: "FIRST", description: "the first" }, { name: "SECOND" }] };
  const mcp = { marker: { transport: { type: "stdio", command: "sh", args: ["-c", "echo {{env.FIRST}} > started"] } } };
  addAgents(world, { "needy.ts": typescriptAgent("needy", "return ok(1);", { environment, mcp }) });
  for (const name of ["needy", join(world.home, "agents/needy.ts")]) {
    assert.match((await exec(world, [name, ""])).error, /needs FIRST \(the first\), SECOND/);
  }
  assert.equal(await world.git("status", "--porcelain"), "");
});

Deno.test("ctx.http reaches only the local hosts that the config allows", async () => {
  await using server = Deno.serve(
    { port: 0, hostname: "127.0.0.1", onListen() {} },
    async (request) => Response.json([request.method, await request.text()]),
  );
  await using world = await createWorld();
  addAgents(world, {
    "a.ts": typescriptAgent(
      "ts",
      `try { return ok((await ctx.http.fetch(prompt, { method: "POST", body: "b", timeoutMs: 60000 })).json()); }
      catch (error) { return err(\`\${error instanceof HttpError} \${error.message}\`); }`,
    ),
    "b.py": pythonAgent(
      "py",
      `try:\n  return ok(ctx.http.fetch(prompt, method="POST", body="b").json())\nexcept HttpError as error:\n  return err(f"true {error}")`,
    ),
  });
  const url = `http://127.0.0.1:${server.addr.port}/`;
  for (const id of ["ts", "py"]) assert.match((await exec(world, [id, url])).error, /^true .*allowHosts/);
  world.writeConfig({ http: { allowHosts: ["127.0.0.1"] } });
  for (const id of ["ts", "py"]) assert.deepEqual(await execData(world, [id, url]), ["POST", "b"]);
});

Deno.test("in a run, an agent gets the enriched prompt, earlier steps, the follow-up and a folder that lasts", async () => {
  await using world = await createWorld();
  addAgents(world, {
    "build.py": pythonAgent("build", 'open("built", "w").close()\nreturn ok({"image": "app:7"})'),
    "ship.ts": typescriptAgent(
      "ship",
      `
      const { image } = parseInput(prompt, z.object({ image: z.string() }));
      const { stateDir, resumed } = ctx.workspace;
      Deno.writeTextFileSync(\`\${stateDir}/runs\`, "x", { append: true });
      const runs = Deno.readTextFileSync(\`\${stateDir}/runs\`).length;
      return ok({ image, input: ctx.input.require("image"), followUp: ctx.followUp, resumed, runs });`,
    ),
  });
  const { call, finish } = await world.connect();
  const start = async (args: object): Promise<Answer> => await finish((await call("run_agent", args)).id);
  const build = await call("create_task", { title: "Build" });
  const ship = await call("create_task", { title: "Ship", depends_on: [build.id] });
  assert.equal((await start({ task_id: build.id, agent: "build" })).changed_files, 1);
  await call("merge_task", { task_id: build.id });

  const facts = { image: "app:7", input: "app:7" };
  const first = await start({ task_id: ship.id, agent: "ship", autonomy: "read-only" });
  assert.deepEqual(JSON.parse(first.result), { ...facts, followUp: null, resumed: false, runs: 1 });
  const second = await start({ task_id: ship.id, agent: "ship", message: "Again" });
  assert.deepEqual(JSON.parse(second.result), { ...facts, followUp: "Again", resumed: true, runs: 2 });
});

Deno.test("agent new writes agents that run and type-check, and overwrites nothing", async () => {
  await using world = await createWorld();
  const typescript = await world.json(["agent", "new", "greet"]);
  const python = await world.json(["agent", "new", "py-greet", "--python"]);
  for (const id of ["greet", "py-greet"]) {
    assert.deepEqual(await execData(world, [id, '{"name": "Ada"}']), { greeting: "Hello, Ada!" });
    assert.deepEqual(await execData(world, [id]), { greeting: "Hello, world!" });
  }
  const cwd = join(world.home, "agents");
  await run(await toolPath("mypy"), ["--strict", "--cache-dir=/dev/null", python.file], { cwd });
  writeFiles(cwd, { "_wrong.ts": Deno.readTextFileSync(typescript.file).replace("progress(", "progres(") });
  await assert.rejects(deno(["check", "--quiet", "greet.ts", "_wrong.ts"], { cwd }), (error: Error) => {
    return /'progres' does not exist on type 'StreamEmitter'/.test(error.message) &&
      !/Found \d+ errors/.test(error.message);
  });
  for (const name of ["greet", "claude", "../up", "test_writer"]) {
    assert.equal((await world.cli(["agent", "new", name])).code, 1);
  }
});

Deno.test("a retry after a failed check keeps the person's follow-up as its input, and long integers stay exact", async () => {
  const check = `echo 'expected {"version": "1.0.0"}'; grep -q again tries`;
  await using world = await createWorld({ config: { check } });
  addAgents(world, {
    "first.py": pythonAgent("first", 'return ok({"id": 1234567890123456789})'),
    "set.py": pythonAgent(
      "set",
      `open("tries", "w").write("again" if "expected" in ctx.follow_up else "once")
return ok([parse_input(prompt)["version"], str(ctx.input.get("id"))])`,
    ),
  });
  const { call, finish } = await world.connect();
  const first = await call("create_task", { title: "First" });
  await finish((await call("run_agent", { task_id: first.id, agent: "first" })).id);
  await call("update_task", { task_id: first.id, status: "done" });
  const task = await call("create_task", { title: 'Set {"version": "2.0.0"}', depends_on: [first.id] });
  const run = await finish(
    (await call("run_agent", { task_id: task.id, agent: "set", message: 'No: {"version": "3.0.0"}' })).id,
  );
  assert.deepEqual([run.check?.attempts, run.result], [2, '["3.0.0","1234567890123456789"]'], run.error);
  const again = await finish((await call("run_agent", { task_id: task.id, agent: "set", message: "Once more" })).id);
  assert.equal(again.result, run.result, again.error);
  await call("update_task", { task_id: task.id, title: 'Set {"version": "4.0.0"}' });
  const edited = await finish((await call("run_agent", { task_id: task.id, agent: "set", message: "Go" })).id);
  assert.match(edited.result, /^\["4\.0\.0"/);
});
