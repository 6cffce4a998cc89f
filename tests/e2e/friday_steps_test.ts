import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { chatChunk, eventStream, fridayOn, toolResults } from "../support/friday.ts";
import { calls, localServer, PROVIDERS } from "../support/tool_fixtures.ts";
import { type Answer, until } from "../support/world.ts";

const CUT_WRITE = {
  toolCalls: [{ name: "write_file", arguments: '{"path": "big", "content": "a' }],
  finishReason: "length",
};
const CUT_REASONING = { content: "", reasoning: "Hm, hm", finishReason: "length" };
const limitsOf = (bodies: string[]): number[] =>
  bodies.map((body) => Number(/"max\w*[tT]okens":(\d+)/.exec(body)?.[1]));

for (const provider of PROVIDERS) {
  Deno.test(`on ${provider.name}, a call or reasoning that is cut off is asked for again with a higher limit`, async () => {
    const looksWhole = { ...calls(["write_file", { path: "half", content: "a" }]), finishReason: "length" };
    const script = [CUT_REASONING, looksWhole, calls(["write_file", { path: "big", content: "all" }]), {
      content: "Done.",
    }];
    await using friday = await fridayOn(script, { provider });
    const run = await friday.run();
    assert.deepEqual([run.status, run.changed_files], ["succeeded", 1], run.error);
    assert.deepEqual(limitsOf(friday.bodies), [32_000, 64_000, 128_000, 128_000]);
    assert.equal(await friday.world.git("show", `${run.branch}:big`), "all");
  });
}

Deno.test("at a fixed limit the model is told to write in parts, and a run that never fits ends soon", async () => {
  const part = (content: string) => calls(["write_file", { path: "big", content, append: true }]);
  const script = [CUT_WRITE, part("one\n"), part("two\n"), { content: "Wrote", finishReason: "length" }, {
    content: " it.",
  }];
  let stubborn: Answer = CUT_WRITE;
  await using friday = await fridayOn(() => script.shift() ?? stubborn, { options: { maxTokens: 2_000 } });
  const run = await friday.run();
  assert.equal(run.result, "Wrote it.");
  assert.match(toolResults(friday.requests[1])[0], /cut off at the output limit, so nothing was done.*append/);
  assert.equal(await friday.world.git("show", `${run.branch}:big`), "one\ntwo");

  assert.match((await friday.run({ message: "Again" })).error, /calls kept passing its output limit.*maxTokens/);
  stubborn = CUT_REASONING;
  assert.match((await friday.run({ message: "Again" })).error, /reasoning kept using up.*effort/);
  assert.deepEqual(limitsOf(friday.bodies), Array(5 + 4 + 4).fill(2_000));
});

Deno.test("a server that refuses the output limit is asked for what it can give", async () => {
  const refusals: [string, number][] = [
    [
      "This model's maximum context length is 16384 tokens. However, you requested 34000 tokens (2000 in the messages, 32000 in the completion).",
      14_500,
    ],
    ["max_tokens is too large: 32000. This model supports at most 4096 completion tokens.", 4_096],
  ];
  for (const [message, most] of refusals) {
    await using friday = await fridayOn([calls(["list_files", {}]), { content: "Done." }], {
      server: (body) => body?.max_tokens > most ? Response.json({ error: { message } }, { status: 400 }) : undefined,
    });
    const run = await friday.run();
    assert.deepEqual([run.result, friday.bodies.length], ["Done.", 3], run.error);
    assert.ok(limitsOf(friday.bodies)[1] > most * 0.9);
  }
});

Deno.test("a read and a failing edit that alternate are pointed out, and then stopped", async () => {
  const read = calls(["read_file", { path: "README.md" }]);
  const edit = (old_text: string) => calls(["edit_file", { path: "README.md", old_text, new_text: "x" }]);
  let [step, vary] = [0, false];
  await using friday = await fridayOn(() => step++ % 2 ? edit(vary ? `absent ${step}` : "absent") : read);
  assert.match((await friday.run()).error, /kept repeating the same/);
  assert.equal(step, 12);
  assert.match(JSON.stringify(friday.requests[6].messages), /Try another way/);
  [step, vary] = [0, true];
  assert.match((await friday.run({ message: "Go on" })).error, /last 12 tries failed.*edit_file/);
  assert.equal(step, 24);
});

Deno.test("the same failing test between different edits is no loop", async () => {
  const round = (
    n: number,
  ) => [calls(["write_file", { path: "f", content: `${n}` }]), calls(["bash", { command: "false" }])];
  await using friday = await fridayOn([...Array.from({ length: 8 }, (_, n) => round(n)).flat(), { content: "Done." }]);
  assert.equal((await friday.run()).result, "Done.");
  assert.doesNotMatch(friday.bodies.at(-1)!, /Try another way/);
});

Deno.test("long shell output keeps its failure, and all of it can be read and searched", async () => {
  for (const lines of [20_000, 400_000]) {
    const command = `seq ${lines}; printf '\\033[31mFAILED\\033[0m test_sum\\n'; seq ${lines}; exit 1`;
    await using friday = await fridayOn((request) => {
      const results = toolResults(request);
      if (results.length !== 1) return results.length === 0 ? calls(["bash", { command }]) : { content: "Done." };
      const path = /All of it is in (\S+)/.exec(results[0])?.[1];
      const read = { path, offset: lines, limit: 1 };
      return calls(["read_file", read], ["search", { path, pattern: "FAILED" }], ["bash", {
        command: `grep -c '^[0-9]' ${path}`,
      }]);
    });
    assert.equal((await friday.run({ autonomy: "read-only" })).result, "Done.");
    const [output, read, found, counted] = toolResults(friday.requests[2]);
    assert.ok(output.length <= 30_000);
    assert.match(output, new RegExp(`^1\n[^]*\n${lines + 1}: FAILED test_sum\n[^]*\\[exit status 1\\]$`));
    assert.deepEqual([parseInt(read.split("\t")[1]), parseInt(counted)], [lines, 2 * lines]);
    assert.match(found, new RegExp(`:${lines + 1}: FAILED test_sum$`));
  }
});

Deno.test("a slow answer shows in the log while it is written, and is not silence", async () => {
  const idleMs = 6_000;
  let finished = false;
  async function* slowly(): AsyncGenerator<object> {
    yield chatChunk({ content: "First thought.\n\nSecond" });
    // It lasts until the test has seen its start, and longer than the agent may be silent.
    for (let waited = 0; !finished || waited < 1.5 * idleMs; waited += 200) {
      yield await sleep(200, chatChunk({ content: "." }));
    }
    yield chatChunk({}, "stop");
  }
  await using friday = await fridayOn([], {
    config: { timeouts: { idleMinutes: idleMs / 60_000 } },
    server: (body) => body ? eventStream(slowly()) : undefined,
  });
  const { id } = await friday.start();
  const logged = async (type: string): Promise<string[]> =>
    (await friday.mcp.call("get_logs", { run_id: id })).events.filter((event) => event.type === type).map(({ text }) =>
      text
    );
  await until(async () => (await logged("message")).includes("First thought.")).finally(() => finished = true);
  const run = await friday.mcp.finish(id);
  assert.equal(run.status, "succeeded", run.error);
  assert.equal((await logged("message")).join("\n\n"), run.result);
  assert.match((await logged("progress")).join(), /The model is writing \(\d+ characters so far\)/);
});

Deno.test("a tool call that is written as text is never taken for the final answer", async () => {
  const write = { name: "write_file", arguments: { path: "a", content: "b" } };
  const asText = { content: `I will write it.\n<tool_call>\n${JSON.stringify(write)}\n</tool_call>` };
  const script = [asText, calls([write.name, write.arguments]), { content: "Done." }];
  await using friday = await fridayOn(() => script.shift() ?? asText);
  const run = await friday.run();
  assert.deepEqual([run.result, run.changed_files], ["Done.", 1]);
  assert.match(friday.requests[1].messages.at(-1).content, /as text, so nothing was done/);
  const next = await friday.run({ message: "Again" });
  assert.equal(next.status, "failed");
  assert.match(next.error, /kept writing tool calls as text.*Use a model that can call tools/);
});

Deno.test("reads in one step run together, and keep their order around a change", async () => {
  // This server answers no call until it has two, so calls that ran one at a time would never end.
  const both = Promise.withResolvers<void>();
  let waiting = 0;
  const tools = [{ name: "look", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } }];
  const wiki: ReturnType<typeof localServer> = localServer(async ({ method: verb }) => {
    if (verb !== "POST") return new Response(null, { status: 405 });
    const { id, method, params } = JSON.parse(wiki.requests.at(-1)!.body);
    if (id === undefined) return new Response(null, { status: 202 });
    if (method === "tools/call") await (++waiting === 2 ? both.resolve() : both.promise);
    const result = method === "initialize"
      ? {
        protocolVersion: params.protocolVersion,
        capabilities: { tools: {} },
        serverInfo: { name: "w", version: "1" },
      }
      : method === "tools/list"
      ? { tools }
      : { content: [{ type: "text", text: `page ${params.arguments.n}` }] };
    return Response.json({ jsonrpc: "2.0", id, result });
  });
  await using _ = wiki;
  const read: [string, object] = ["read_file", { path: "README.md" }];
  const cat: [string, object] = ["bash", { command: "cat README.md | head -1" }];
  const step = calls(["wiki__look", { n: 1 }], read, cat, ["wiki__look", { n: 2 }], ["bash", {
    command: "echo new > README.md",
  }], read);
  const config = { mcp: { servers: [{ name: "wiki", url: wiki.url }] }, timeouts: { toolMinutes: 0.5 } };
  await using friday = await fridayOn([step, { content: "Done." }], { config });
  const run = await friday.run().finally(both.resolve);
  const results = toolResults(friday.requests[1]).map((result) => result.split("\n")[0]);
  assert.deepEqual(results, ["page 1", "1\t# app", "# app", "page 2", "[exit status 0]", "1\tnew"]);
  const { events } = await friday.mcp.call("get_logs", { run_id: run.id });
  const order = events.filter(({ type }) => type.startsWith("tool_")).map(({ type }) =>
    type === "tool_call" ? "(" : ")"
  );
  assert.match(order.join(""), /^\(\(.{6}\(\)\(\)$/);
});
