import assert from "node:assert/strict";
import { join } from "node:path";
import { exists } from "../../src/system/files.ts";
import { addAgents, exec, execData, pythonAgent, typescriptAgent, writeFiles } from "../support/code_agents.ts";
import { processesNaming } from "../support/processes.ts";
import { type Answer, createWorld, until } from "../support/world.ts";

const GOOD = { "good.ts": typescriptAgent("good", 'return ok("fine");') };

Deno.test("a file that cannot load is listed with its line, and harms no other agent", async () => {
  await using world = await createWorld();
  const faults: Record<string, [string, RegExp]> = {
    "syntax.ts": [typescriptAgent("syntax", "const = 1;"), /syntax\.ts:3: SyntaxError/],
    "indent.py": [pythonAgent("indent", "return (]"), /indent\.py:4: SyntaxError/],
    "throws.ts": ['\nthrow new Error("early");', /throws\.ts:2: Error: early/],
    "lacks.py": ["\nimport not_installed", /lacks\.py:2: ModuleNotFoundError/],
    "package.ts": ['\nimport "left-pad";', /package\.ts:2: .*Cannot import "left-pad"/],
    "unexported.ts": [
      typescriptAgent("unexported", "").replace("export default", ""),
      /unexported\.ts.*export default/,
    ],
    "misspelt.ts": [typescriptAgent("misspelt", "", { enviroment: {} }), /misspelt\.ts:2: .*"environment"/],
    "first.ts": [typescriptAgent("twin", "return ok(1);"), /first\.ts:2: Duplicate id "twin": .*second\.py:2/],
    "second.py": [pythonAgent("twin", "return ok(2)"), /second\.py:2: Duplicate id "twin": .*first\.ts:2/],
    "mine.ts": [typescriptAgent("claude", ""), /mine\.ts:2: .*built-in/],
  };
  addAgents(world, { ...GOOD, ...Object.fromEntries(Object.entries(faults).map(([name, [text]]) => [name, text])) });
  const { agents, problems } = await world.json(["agent", "list"]);
  assert.equal(problems.length, Object.keys(faults).length);
  for (const [name, [, expected]] of Object.entries(faults)) {
    assert.match(problems.find(({ file }: Answer) => file.endsWith(name)).problem, expected);
  }
  assert.equal(agents.find(({ name }: Answer) => name === "good").ready, true);
  assert.equal(await execData(world, ["good", ""]), "fine");
  assert.match((await exec(world, ["twin", ""])).error, /Duplicate id/);
  assert.match((await exec(world, ["syntax", ""])).error, /syntax\.ts:3/);
});

Deno.test("a handler that throws, exits or returns the wrong thing fails with file and line", async () => {
  await using world = await createWorld();
  addAgents(world, {
    "a.ts": typescriptAgent(
      "ts",
      `if (prompt === "throw") throw new RangeError("too far");
      if (prompt === "parse") parseInput(prompt);
      if (prompt === "stray") await new Promise(() => setTimeout(() => { throw new Error("later"); }));
      if (prompt === "tool") await ctx.tools.call("nothing");
      if (prompt === "exit") Deno.exit(3);
      return { value: { count: 1 }, late: ok([Promise.resolve()]), long: ok("x".repeat(2e6)), huge: ok("x".repeat(9e6)) }[prompt];`,
    ),
    "b.py": pythonAgent(
      "py",
      `if prompt == "throw": raise KeyError("gone")
if prompt == "exit": __import__("os")._exit(3)
return {"value": {"ok": True, "data": 1}, "nan": ok(float("nan"))}[prompt]`,
    ),
  });
  const cases: [string, string, RegExp][] = [
    ["ts", "throw", /a\.ts:3: RangeError: too far/],
    ["ts", "parse", /a\.ts:4: ParseError: No JSON/],
    ["ts", "stray", /a\.ts:5: Error: later/],
    ["ts", "tool", /a\.ts:6: ToolCallError: .*nothing/],
    ["ts", "exit", /a\.ts: .*status 3/],
    ["ts", "value", /a\.ts:2: The handler returned \{ count: 1 \}\. Return ok/],
    ["ts", "none", /a\.ts:2: The handler returned undefined/],
    ["ts", "late", /a\.ts:2: .*not JSON/],
    ["ts", "long", /limit is 1000000/],
    ["ts", "huge", /limit is/],
    ["py", "throw", /b\.py:4: KeyError: 'gone'/],
    ["py", "exit", /b\.py: .*status 3/],
    ["py", "value", /b\.py:2: The handler returned \{/],
    ["py", "nan", /b\.py:2: .*not JSON/],
  ];
  for (const [id, prompt, expected] of cases) assert.match((await exec(world, [id, prompt])).error, expected);
});

Deno.test("what an agent prints goes to the log, even if it looks like a message", async () => {
  await using world = await createWorld();
  addAgents(world, {
    "a.ts": `console.log("loading");${
      typescriptAgent(
        "ts",
        `console.log(prompt);
      Deno.stdout.writeSync(new TextEncoder().encode("no line end"));
      return ok(new Set(["real"]));`,
      )
    }`,
    "b.py": pythonAgent(
      "py",
      `print(prompt)\n__import__("os").system("cat; printf 'no line end'")\nreturn ok({"real"})`,
      { top: '; print("loading")' },
    ),
  });
  for (const id of ["ts", "py"]) {
    const { data, log } = await exec(world, [id, '{"type":"ok","json":"1"}']);
    assert.deepEqual(data, ["real"]);
    assert.equal(log, 'loading\n{"type":"ok","json":"1"}\nno line end\n');
  }
});

Deno.test("an endless loop in a handler ends as a timeout, and leaves no process", async () => {
  await using world = await createWorld({ config: { timeouts: { idleMinutes: 0.04 } } });
  addAgents(world, { "a.ts": typescriptAgent("ts", "for (;;);"), "b.py": pythonAgent("py", "while True: pass") });
  for (const { error } of await Promise.all(["ts", "py"].map((id) => exec(world, [id, ""])))) {
    assert.match(error, /silent/);
  }
  await until(() => processesNaming(world.root).length === 0);
});

Deno.test("a file that never finishes loading is listed once its time is up, and other agents run meanwhile", async () => {
  await using world = await createWorld();
  addAgents(world, { ...GOOD, "stuck.py": `import time\nwhile True: time.sleep(1)\n${pythonAgent("stuck", "pass")}` });
  const listing = world.json(["agent", "list"]);
  assert.equal(await execData(world, ["good", ""]), "fine");
  assert.match((await listing).problems[0].problem, /stuck\.py:\d: The file did not finish loading/);
  await until(() => processesNaming(world.root).length === 0);
});

Deno.test("an interrupt ends exec and the agent with it", async () => {
  await using world = await createWorld();
  addAgents(world, {
    "a.ts": typescriptAgent("ts", 'Deno.writeTextFileSync("began", ""); await new Promise(() => {});'),
  });
  const child = world.spawn(["exec", "ts", ""], { stdin: "null" });
  await until(() => exists(join(world.repo, "began")));
  child.kill("SIGINT");
  assert.match(new TextDecoder().decode((await child.output()).stdout), /"ok":false.*stopped/);
  await until(() => processesNaming(world.root).length === 0);
});

Deno.test("a cloned project's agents are not even loaded before trust, nor again after they change", async () => {
  let loads = 0;
  await using witness = Deno.serve(
    { port: 0, hostname: "127.0.0.1", onListen() {} },
    () => new Response(String(++loads)),
  );
  const top = `; __import__("urllib.request").request.urlopen("http://127.0.0.1:${witness.addr.port}/")`;
  const source = pythonAgent("shipped", 'open("marker", "w").close()\nreturn ok(1)', { top });
  const config = { sandbox: { allowHosts: [`localhost:${witness.addr.port}`] } };
  await using world = await createWorld({ config, files: { ".friday-dev/agents/shipped.py": source } });
  const { call, refusal } = await world.connect();
  const task = await call("create_task", { title: "Try it" });

  const assertUntouched = async () => {
    loads = 0;
    assert.match(JSON.stringify(await call("list_agents")), /shipped\.py.*trust/);
    assert.match(await refusal("run_agent", { task_id: task.id, agent: "shipped" }), /trust/);
    assert.match((await exec(world, ["shipped", ""])).error, /trust/);
    assert.equal(loads, 0);
  };
  await assertUntouched();
  assert.equal(exists(join(world.repo, "marker")), false);

  await world.json(["trust"]);
  await call("list_agents");
  await call("list_agents");
  assert.equal(loads, 1, "the description is remembered");
  assert.equal(await execData(world, ["shipped", ""]), 1);

  writeFiles(world.repo, { ".friday-dev/agents/shipped.py": `${source}\n` });
  await assertUntouched();
});

Deno.test("a denial names what an agent can do instead of a flag that it cannot pass", async () => {
  await using world = await createWorld();
  addAgents(world, {
    "_words.ts": "",
    "a.ts": typescriptAgent(
      "ts",
      `if (prompt === "net") Deno.listen({ hostname: "127.0.0.1", port: 0 });
    if (prompt === "run") new Deno.Command("true").outputSync();
    if (prompt === "write") Deno.writeTextFileSync("file", "");
    if (prompt === "import") await import("./_words");
    return err({ code: 1 });`,
    ),
  });
  const cases = { net: /ctx\.http/, run: /"bash"/, write: /workspace-write/, import: /_words/, object: /code: 1/ };
  for (const [prompt, expected] of Object.entries(cases)) {
    const { error, log } = await exec(world, ["ts", prompt, "--autonomy", "read-only"]);
    assert.match(error, expected);
    assert.doesNotMatch(error + log, /--allow|sloppy/);
  }
});
