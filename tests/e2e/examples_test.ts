import assert from "node:assert/strict";
import { join } from "node:path";
import { LLMock } from "@copilotkit/aimock";
import {
  addAgents,
  EXAMPLES,
  exec,
  execData,
  pythonAgent,
  withoutSandbox,
  writeFiles,
} from "../support/code_agents.ts";
import { createWorld } from "../support/world.ts";
import { stopMock } from "../support/mock_server.ts";

Deno.test("the release example raises the version and adds to the changelog, with no sandbox", async () => {
  const files = { "package.json": '{\r\n\t"version": "1.9.3"\r\n}', "CHANGELOG.md": "# Changes\r\n\r\n## 1.9.3\r\n" };
  await using world = await createWorld({ files });
  const args = [join(EXAMPLES, "release.ts"), 'Release it: {"bump": "minor", "notes": ["Dark mode"]}'];
  assert.deepEqual(await execData(world, args, { env: withoutSandbox(world) }), { from: "1.9.3", to: "1.10.0" });
  const read = (name: string) => Deno.readTextFileSync(join(world.repo, name));
  assert.equal(read("package.json"), '{\r\n\t"version": "1.10.0"\r\n}');
  assert.match(
    read("CHANGELOG.md"),
    /^# Changes\r\n\r\n## 1\.10\.0 \(.{10}\)\r\n\r\n- Dark mode\r\n\r\n## 1\.9\.3\r\n$/,
  );
});

Deno.test("the broken-links example finds only the links that lead nowhere", async () => {
  const page = "[a](b%20c.md#top) [web](https://example.com)\n```\n[code](x.md)\n```\n[gone](../gone.md)";
  await using world = await createWorld({ files: { "docs/a.md": page, "docs/b c.md": "" } });
  const { broken } = await execData(world, [join(EXAMPLES, "broken_links.py"), '{"folder": "docs"}']);
  assert.deepEqual(broken, [{ file: "docs/a.md", line: 5, target: "../gone.md" }]);
});

Deno.test("the review example and a Python agent get text and typed objects from a model", async () => {
  const review = { summary: "One fault", findings: [{ file: "README.md", problem: "Shouts" }] };
  const model = new LLMock({ port: 0 });
  model.onMessage("+# APP", { content: JSON.stringify(review) });
  model.onMessage("Say hi", { content: "hi" });
  model.onMessage("Count", { content: '{"count": 3}' });
  await using stack = new AsyncDisposableStack();
  const llm = { model: "local:small", providers: { local: { baseUrl: `${await model.start()}/v1` } } };
  stack.defer(() => stopMock(model));
  await using world = await createWorld({ config: { llm } });

  writeFiles(world.repo, { "README.md": "# APP\n" });
  const args = [join(EXAMPLES, "review.ts"), '{"since": "main"}', "--autonomy", "read-only"];
  assert.deepEqual(await execData(world, args), review);

  addAgents(world, {
    "ask.py": pythonAgent(
      "ask",
      `said = ctx.llm.generate([{"role": "user", "content": prompt}], max_tokens=9)
counted = ctx.llm.generate_object([{"role": "user", "content": "Count"}], make_dataclass("Count", [("count", int)]))
return ok([said.text, said.model, said.finish_reason, counted.object.count])`,
    ),
  });
  assert.deepEqual(await execData(world, ["ask", "Say hi"]), ["hi", "local:small", "stop", 3]);
  assert.match((await exec(world, ["ask", "Unscripted"])).error, /ask\.py:4: LlmError/);
});

Deno.test("the agents at the top of the guide run as printed", async () => {
  await using world = await createWorld();
  const guide = Deno.readTextFileSync(join(EXAMPLES, "../docs/code-agents.md"));
  const block = (language: string) => guide.split(`\`\`\`${language}\n`)[1]!.split("```")[0]!;
  addAgents(world, { "a.ts": block("ts"), "b.py": block("python") });
  for (const id of ["count", "py-count"]) {
    assert.deepEqual(await execData(world, [id, '{"file": "README.md"}']), { lines: 1 });
  }
});
