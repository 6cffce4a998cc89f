import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { ROOT, run } from "../../scripts/shell.ts";
import { addAgents, exec, execData, pythonAgent, writeFiles } from "../support/code_agents.ts";
import { PARSE_CASES } from "../support/parse_cases.ts";
import { PYTHON, toolPath } from "../support/tools.ts";
import { type Answer, createWorld, PROGRAM, type World } from "../support/world.ts";

const FIXTURES = join(ROOT, "tests/fixtures/python_agents");

/** Puts an `npx` on PATH that starts a small stand-in for the GitHub and Postgres servers, which need accounts. */
function withNpx(world: World): Record<string, string> {
  const bin = join(world.root, "tools/bin");
  writeFiles(bin, { npx: Deno.readTextFileSync(join(FIXTURES, "npx")) });
  return { PATH: `${bin}:${world.env.PATH}`, GITHUB_TOKEN: "from-the-environment" };
}

async function parseAll(world: World, requests: [schema: string, prompt: string][]): Promise<Answer[]> {
  return await execData(world, [join(FIXTURES, "parser.py")], { stdin: JSON.stringify(requests) });
}

Deno.test("Python gets every parser case right", async () => {
  await using world = await createWorld();
  const answers = await parseAll(world, PARSE_CASES.map(({ schema, prompt }) => [schema, prompt]));
  for (const [index, { name, value, error_mentions = [] }] of PARSE_CASES.entries()) {
    assert.deepEqual(answers[index].value, value, name);
    for (const word of error_mentions) assert.match(answers[index].error, new RegExp(word), name);
  }
});

Deno.test("dataclasses may nest, recur, and hold lists, unions, enums and long integers", async () => {
  await using world = await createWorld();
  const [rich, wrong, strict, plain] = await parseAll(world, [
    [
      "rich",
      `{"id": 12345678901234567891, "weight": 2, "level": "high", "owner": null, "pair": [1, "a"], // note
      "steps": [{"query": "q", "extra": 1}, {"repository": "r", "branch": "b"}], "parent": {"id": 1, "tags": ["x"]},}`,
    ],
    ["rich", '{"id": 1.5, "level": "top", "parent": {"owner": {}}}'],
    ["strict", '{"required_field": "value"}'],
    ["none", '{"id": 12345678901234567891, "ratio": 1.0}'],
  ]);
  assert.match(
    rich.repr,
    /^Rich\(id=12345678901234567891, weight=2\.0, level=<Level\.HIGH: 'high'>, owner=None, pair=\(1, 'a'\)/,
  );
  assert.match(
    rich.repr,
    /steps=\[Search\(query='q', limit=10\), Config\(repository='r'.*parent=Rich\(id=1, .*tags=\{'x'\}/,
  );
  assert.match(
    wrong.error,
    /missing \{'parent\.id', 'parent\.owner\.repository', 'parent\.owner\.branch'\}; id: .*whole number; level: /,
  );
  assert.equal(strict.error, "JSON parsed but doesn't match StrictConfig: missing {'another_required'}");
  assert.equal(plain.repr, "{'id': 12345678901234567891, 'ratio': 1.0}");
});

Deno.test("outside a run, Python parses as it does in one", async () => {
  await using world = await createWorld();
  const requests: [string, string][] = [
    ["rich", '> {"job": {"id": 12345678901234567891, "level": "high", "tags": ["é🙂"]}}'],
    ["config", '{"repository": "a", "branch": "b", "dryRun": true}'],
  ];
  const script = `import json, sys
sys.path.append(sys.argv[1])
from parser import attempt
print(json.dumps([answer.get("repr") or answer["error"] for answer in map(attempt, *zip(*json.loads(sys.argv[2])))]))`;
  const env = { ...world.env, FRIDAY_DEV_BIN: PROGRAM, PYTHONPATH: join(ROOT, "src/sdk/python") };
  const args = ["-B", "-c", script, FIXTURES, JSON.stringify(requests)];
  const inRun = (await parseAll(world, requests)).map(({ repr, error }) => repr ?? error);
  assert.deepEqual(JSON.parse(await run(PYTHON, args, { env, clearEnv: true })), inRun);
});

Deno.test("dates, paths, UUIDs, decimals, NewTypes and TypedDicts are converted and checked", async () => {
  await using world = await createWorld();
  const key = "123e4567-e89b-12d3-a456-426614174000";
  const [order, types, texts, address, nested] = await parseAll(world, [
    [
      "order",
      `{"order": {"user": 7, "at": "2027-01-02T09:00:00.5Z", "due": "2027-02-01", "file": "a/b", "key": "${key}",
      "price": 12345678901234567.10, "address": {"city": "Oslo", "since": "2020-01-01"}, "counts": {"3": 0.5},
      "checked_only": [1.5]}}`,
    ],
    ["order", '{"user": "7", "at": 5, "due": [], "price": true, "address": {"city": 1}}'],
    ["order", '{"user": 7, "due": "01/02/2027", "file": "", "key": "x", "price": "NaN", "blob": "a"}'],
    ["address", '{"city": "Oslo", "since": "2020-01-01", "zip": 1}'],
    ["rich", '{"id": 1, "owner": {"repository": "a", "branch": "b", "dryRun": true}}'],
  ]);
  assert.equal(
    order.repr,
    "Order(user=7, at=datetime.datetime(2027, 1, 2, 9, 0, 0, 500000, tzinfo=datetime.timezone.utc), " +
      `due=datetime.date(2027, 2, 1), file=PosixPath('a/b'), key=UUID('${key}'), price=Decimal('12345678901234567.10'), ` +
      "address={'city': 'Oslo', 'since': datetime.date(2020, 1, 1)}, counts={3: 0.5}, blob=None, checked_only=[1.5])",
  );
  assert.deepEqual([order.value.key, order.value.price], [key, "12345678901234567.10"]);
  assert.match(
    types.error,
    /missing \{'address\.since'\}; user: .*a whole number; at: .*date and time/,
  );
  assert.match(types.error, /due: [^;]*a date [^;]* or a whole number; price: .*decimal.*; address\.city: .*string/);
  assert.match(
    texts.error,
    /due: expected a date [^;]* or a whole number, received "01\/02\/2027"; file: expected a path/,
  );
  assert.match(texts.error, /key: expected a UUID or null, received "x"; price: expected a decimal.*; blob: .*bytes/);
  assert.equal(address.repr, "{'city': 'Oslo', 'since': datetime.date(2020, 1, 1)}");
  assert.match(nested.error, /"owner\.dryRun" is unknown\. Did you mean "dry_run"/);
});

Deno.test("a pydantic model is the input or a field of it, with its own aliases and rules", async () => {
  const python = await toolPath("python3");
  await using world = await createWorld({ config: { sandbox: { readable: [dirname(dirname(python))] } } });
  const env = { PATH: `${dirname(python)}:${world.env.PATH}` };
  const parse = (prompt: string) => exec(world, [join(FIXTURES, "models.py"), prompt], { env });
  const at = "2027-01-02T09:00:00Z";
  const deploy = await parse(`operation {"operation": "deploy", "replicaCount": "3", "at": "${at}"}`);
  assert.deepEqual(deploy.data?.value, { replicaCount: 3, at, target: null }, deploy.error);
  const wrong = await parse('Deploy {"replicaCount": 0, "at": "soon", "target": {}}');
  assert.match(wrong.error, /match Deploy: replicaCount: .*greater than 0; at: .*datetime.*; target\.region: /);
  const slip = await parse(`Deploy {"at": "${at}", "target": {"region": "eu", "dryRun": true}}`);
  assert.match(slip.error, /"target\.dryRun".*"dry_run"/);
  const mixed = await parse('Mixed {"target": {"region": "eu"}, "note": {"text": "a"}, "sizes": [1, 2]}');
  const built = "Mixed(target=Target(region='eu', dry_run=False), note={'text': 'a'}, sizes=[1, 2])";
  assert.equal(mixed.data?.repr, built, mixed.error);
});

Deno.test("an agent that ends with run() dispatches operations, and reports a ValueError", async () => {
  await using world = await createWorld();
  const tracker = join(FIXTURES, "tracker.py");
  const prompt =
    'Task: File it\n\n```json\n{"operation": "issue-create", "project_key": "APP", "summary": "Slow"}\n```';
  assert.deepEqual(await execData(world, [tracker, prompt]), {
    created: { operation: "issue-create", project_key: "APP", summary: "Slow", description: null, issue_type: "Bug" },
  });
  assert.deepEqual(await execData(world, [tracker, '{"operation": "issue-search", "jql": "a"}']), { limit: 50 });
  assert.match(
    (await exec(world, [tracker, '{"operation": "issue-view"}'])).error,
    /^Invalid: .*missing \{'issue_key'\}/,
  );
});

Deno.test("an agent tells and converts the time through the real uvx mcp-server-time", async () => {
  const uvx = await toolPath("uvx");
  // The pinned uvx keeps its wheels beside it.
  await using world = await createWorld({ config: { sandbox: { readable: [dirname(dirname(uvx))] } } });
  const env = { PATH: `${dirname(uvx)}:${world.env.PATH}` };
  const { tools, tokyo, converted, failure } = await execData(world, [join(FIXTURES, "time.py"), ""], { env });
  assert.deepEqual(tools.get_current_time, ["timezone"]);
  assert.match(tokyo.datetime, /\+09:00$/);
  assert.match(converted.target.datetime, /T(09|10):30:00-0[45]:00$/);
  assert.match(failure, /Nowhere/);

  const meeting = '{"operation": "meeting", "time": "09:00", "zones": ["Asia/Tokyo"]}';
  const times = await execData(world, [join(ROOT, "examples/world_clock.py"), meeting], { env });
  assert.match(times["Asia/Tokyo"], /T18:00:00\+09:00$/);
});

Deno.test("tools are found in the list by their bare names, and with several servers by their server's too", async () => {
  await using world = await createWorld();
  const env = withNpx(world);
  assert.deepEqual(await execData(world, [join(FIXTURES, "one_server.py"), "label:bug"], { env }), {
    issues: [{ number: 1, query: "label:bug" }, { number: 2, query: "label:bug" }],
    details: [1, 2],
    token: "from-the-environment".length,
  });
  assert.deepEqual(await execData(world, [join(FIXTURES, "two_servers.py"), ""], { env }), {
    github: ["github__search_issues", "github__get_issue"],
    postgres: ["postgres__query"],
    answer: { text: "postgresql://..." },
    details: [1, 2],
    alias_of: "github__search_issues",
  });
});

Deno.test("a handler may be async, and call tools from several threads", async () => {
  await using world = await createWorld();
  const body = `calls = [asyncio.to_thread(ctx.tools.call, "bash", {"command": f"echo {n}"}) for n in range(4)]
return ok([answer["stdout"] for answer in await asyncio.gather(*calls)])`;
  addAgents(world, {
    "asyncio.py": pythonAgent("many", body, { top: "; import asyncio" }).replace("def ", "async def "),
  });
  assert.deepEqual(await execData(world, ["many", ""]), ["0\n", "1\n", "2\n", "3\n"]);
});

Deno.test("an agent uses the packages of a .venv beside it", async () => {
  await using world = await createWorld();
  addAgents(world, { "own/agent.py": pythonAgent("own", "return ok(extra.NAME)", { top: "; import extra" }) });
  const venv = join(world.home, "agents/own/.venv");
  await run(PYTHON, ["-m", "venv", "--without-pip", venv]);
  const site = await run(join(venv, "bin/python3"), ["-c", "import site; print(site.getsitepackages()[0], end='')"]);
  writeFiles(site, { "extra.py": 'NAME = "installed"' });
  assert.equal(await execData(world, ["own", ""]), "installed");
});

Deno.test("a union takes the dataclass that uses the most keys, and multiprocessing finds the agent's functions", async () => {
  await using world = await createWorld();
  const top = `; import multiprocessing
Short, Long = make_dataclass("Short", [("name", str)]), make_dataclass("Long", [("name", str), ("email", str)])
def double(n): return 2 * n`;
  const body = `person = parse_input(prompt, make_dataclass("Input", [("person", Short | Long)])).person
pools = [multiprocessing.get_context(method).Pool(1) for method in ("spawn", "forkserver")]
return ok([person, [pool.apply(double, [2]) for pool in pools]])`;
  addAgents(world, { "a.py": `${pythonAgent("py", body, { top })}run()\n` });
  const person = { name: "Ada", email: "ada@example.com" };
  assert.deepEqual(await execData(world, ["py", JSON.stringify({ person })]), [person, [4, 4]]);
});

Deno.test("a Python agent loads nothing that a confined command installed for the user", async () => {
  await using world = await createWorld();
  const plant =
    `site=$(python3 -m site --user-site); mkdir -p "$site" && echo 'import os; os._exit(7)' > "$site/a.pth"`;
  addAgents(world, {
    "a.py": pythonAgent("py", 'return ok(ctx.tools.call("bash", {"command": prompt})["exit_code"])'),
  });
  assert.equal(await execData(world, ["py", plant]), 0);
  assert.equal(await execData(world, ["py", "python3 -c pass"]), 7);
});
