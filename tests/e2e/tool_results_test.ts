import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { ROOT } from "../../scripts/shell.ts";
import { spawnTree } from "../../src/system/process.ts";
import { addAgents, execData, pythonAgent, typescriptAgent } from "../support/code_agents.ts";
import { localServer } from "../support/tool_fixtures.ts";
import { toolPath } from "../support/tools.ts";
import { createWorld, until } from "../support/world.ts";

const python = await toolPath("python3");
const script = join(ROOT, "tests/fixtures/python_sdk_server.py");
const sandbox = { readable: [dirname(dirname(python)), script] };
const STDIO = { type: "stdio", command: python, args: [script] };

/** The server over HTTP, on a port that was free a moment ago. */
async function startRemote(mode: "events" | "json" | "sse") {
  const spare = localServer(() => new Response());
  await spare[Symbol.asyncDispose]();
  const tree = spawnTree({ command: python, args: [script, mode, String(spare.port)], cwd: "/", env: {} });
  const ended = tree.read({ onStdout() {}, onStderr() {} });
  await until(() => fetch(spare.url).then((response) => response.text().then(() => true), () => false));
  return {
    transport: mode === "sse" ? { type: "sse", url: `${spare.url}/sse` } : { type: "http", url: `${spare.url}/mcp` },
    [Symbol.asyncDispose]: async () => void await Promise.all([tree.stop(), ended]),
  };
}

Deno.test("a tool on the official Python SDK gives its JSON, whatever type it declares", async () => {
  await using world = await createWorld({ config: { sandbox } });
  const issues = [{ number: 1 }, { number: 2 }];
  const expected = {
    object_as_string: { issues },
    list_as_string: issues,
    typed_list: issues,
    untyped_list: issues,
    empty_list: [],
    optional_object: { issues },
    own_result: { result: [{ number: 1 }] },
    words: { result: "[draft] just words" },
  };
  const fields = `mcp=${JSON.stringify({ tracker: { transport: STDIO } })}`;
  const body = "return ok({name: ctx.tools.call(name, {}) for name in prompt.split()})";
  addAgents(world, { "a.py": pythonAgent("py", body, { fields }) });
  assert.deepEqual(await execData(world, ["py", Object.keys(expected).join(" ")]), expected);
});

Deno.test("a long id goes to a tool and comes back exact, on every transport", async () => {
  await using events = await startRemote("events");
  await using json = await startRemote("json");
  await using sse = await startRemote("sse");
  // A configured server with a secret has its answers masked on the way.
  const configured = { name: "masked", ...events.transport, headers: { Authorization: "Bearer tok-0123456789" } };
  await using world = await createWorld({ config: { sandbox, mcp: { servers: [configured] } } });
  const mcp = { stdio: { transport: STDIO }, events, json, sse };
  const tools = [...Object.keys(mcp), "masked"].map((server) => `${server}__next_id`).concat("json__next_id_as_string");
  addAgents(world, {
    "a.py": pythonAgent(
      "py",
      'return ok([repr(ctx.tools.call(name, {"id": 1234567890123456788})) for name in prompt.split()])',
      { fields: `mcp=${JSON.stringify(mcp)}` },
    ),
    "b.ts": typescriptAgent(
      "ts",
      `const { id } = await ctx.tools.call("next_id", { id: 1234567890123456788n });
      return ok([id, BigInt((await ctx.tools.call("next_id", { id: BigInt(id) })).id)]);`,
      { mcp: { json } },
    ),
  });
  const answers = await execData(world, ["py", tools.join(" ")]);
  assert.deepEqual(answers, tools.map(() => "{'id': 1234567890123456789, 'ratio': 2.0}"));
  const { stdout } = await world.cli(["exec", "ts", ""]);
  assert.equal(stdout, '{"ok":true,"data":["1234567890123456789",1234567890123456790]}\n');
});
