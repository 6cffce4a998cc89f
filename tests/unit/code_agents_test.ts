import assert from "node:assert/strict";
import { join, relative } from "node:path";
import { scratchFolder } from "../../scripts/shell.ts";
import { around, unsafeLinks } from "../../src/agents/code/links.ts";
import { answerParse } from "../../src/agents/code/parse_request.ts";
import { answer, LOADING_SERVICES } from "../../src/agents/code/services.ts";
import { fingerprint } from "../../src/agents/code/fingerprint.ts";
import { candidatesIn } from "../../src/agents/code/sources.ts";
import { Wire } from "../../src/agents/code/wire.ts";
import { writeFiles } from "../support/code_agents.ts";

Deno.test("the host takes only tagged, well-formed messages, and none in its own voice", () => {
  let tag = "";
  const wire = new Wire((line) => tag = JSON.parse(line).tag, "/agent.ts");
  const event = (type: string) => JSON.stringify({ type: "event", event: { type, text: "x", seq: 1 } });
  assert.equal(wire.read(event("progress")), null);
  assert.deepEqual(wire.read(tag + event("progress")), { type: "event", event: { type: "progress", text: "x" } });
  const refused = [
    "{",
    "null",
    event("status"),
    '{"type":"call","id":1,"method":"constructor"}',
    '{"type":"err","error":"","reason":"timeout"}',
  ];
  for (const line of refused) assert.throws(() => wire.read(tag + line), /does not take/);
});

Deno.test("a file that is only being loaded gets no tool, model or HTTP", async () => {
  for (const method of ["tools.call", "llm.generate", "http.fetch"] as const) {
    assert.match(
      (await answer(LOADING_SERVICES, { id: 1, method })).error!.message,
      /only available while the agent runs/,
    );
  }
});

Deno.test("a pattern in a Python agent's schema is never run by the host", () => {
  const schema = { title: "T", type: "object", properties: { a: { type: "string", pattern: "^b$" } } };
  assert.equal(answerParse({ prompt: '{"a": "a"}', schema }).json, '{"a": "a"}');
});

Deno.test("permissions without exceptions cover everything but the links that lead out", () => {
  using scratch = scratchFolder();
  const root = join(scratch.path, "work");
  writeFiles(root, { "a/plain": "", "b/plain": "", ".git/config": "" });
  const targets = { "a/out": "../..", "broken": "nowhere", "to-a": "a", "to-b": "b", "to-git": ".git/config" };
  for (const [link, target] of Object.entries(targets)) Deno.symlinkSync(target, join(root, link));
  const names = (paths: string[]) => paths.map((path) => relative(root, path)).sort();
  const links = unsafeLinks(root, [".git"]);
  assert.deepEqual(names(links), ["a/out", "broken", "to-a", "to-git"]);
  assert.deepEqual(names(around(root, links)), [".git", "a/plain", "b", "to-b"]);
});

Deno.test("agents are looked for in files and folders, and each is re-read only when its own sources change", () => {
  using scratch = scratchFolder();
  const { path } = scratch;
  const skipped = ["_shared.ts", "one_test.ts", "test_two.py", "types.d.ts", "notes.md", "lib/deep.ts", "other.txt"];
  writeFiles(path, { ...Object.fromEntries(skipped.map((name) => [name, ""])), "two/agent.py": "" });
  writeFiles(path, { "one.ts": 'import "./_shared.ts";', "_shared.ts": 'import "./lib/deep.ts";' });
  assert.deepEqual(candidatesIn(path), [join(path, "one.ts"), join(path, "two/agent.py")]);

  const before = fingerprint(join(path, "one.ts"), path);
  writeFiles(path, { "two/agent.py": "# changed" });
  assert.equal(fingerprint(join(path, "one.ts"), path), before);
  writeFiles(path, { "lib/deep.ts": "// changed" });
  assert.notEqual(fingerprint(join(path, "one.ts"), path), before);
});
