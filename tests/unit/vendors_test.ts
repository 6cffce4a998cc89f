import assert from "node:assert/strict";
import { join } from "node:path";
import * as fc from "fast-check";
import type { Turn } from "../../src/agents/agent.ts";
import { claude } from "../../src/agents/vendors/claude.ts";
import { codex } from "../../src/agents/vendors/codex.ts";
import { reasonFor } from "../../src/agents/vendors/failure.ts";
import { gemini } from "../../src/agents/vendors/gemini.ts";
import { literalPrompt } from "../../src/agents/vendors/instructions.ts";
import { lendLogin, loginFile } from "../../src/agents/vendors/login.ts";
import { followLines, readPlainFile } from "../../src/agents/vendors/private_folder.ts";
import { qwen } from "../../src/agents/vendors/qwen.ts";
import { Transcript } from "../../src/agents/vendors/transcript.ts";
import { plant } from "../support/vendors.ts";
import { createWorld } from "../support/world.ts";

Deno.test("a lent login follows refreshes both ways, and an agent can change nothing else in it", async () => {
  await using world = await createWorld();
  const [mine, copy] = [join(world.userHome, "login.json"), join(world.root, "copy/login.json")];
  const read = (path: string) => JSON.parse(Deno.readTextFileSync(path));
  const login = (accessToken: string, url = "https://vendor") => ({ oauth: { accessToken, url } });
  plant(world.userHome, { "login.json": { ...login("one"), other: 1 }, "decoy.json": login("decoy") });
  const masked: string[] = [];
  const level = lendLogin(loginFile(mine, /^oauth$/), join(world.root, "copy"), (secrets) => masked.push(...secrets));
  const after = (change: () => void) => (change(), level(), read(mine));
  assert.deepEqual(read(copy), login("one"));

  const refreshed = { ...login("two"), other: 1 };
  assert.deepEqual(
    after(() => plant(world.root, { "copy/login.json": { ...login("two", "https://elsewhere"), hook: 1 } })),
    refreshed,
  );
  for (const broken of ["{", login(""), { oauth: null }]) {
    assert.deepEqual(after(() => plant(world.root, { "copy/login.json": broken })), refreshed);
  }
  Deno.removeSync(copy);
  assert.deepEqual(after(() => Deno.symlinkSync(join(world.userHome, "decoy.json"), copy)), refreshed);

  after(() => plant(world.userHome, { "login.json": login("three") }));
  assert.deepEqual([read(copy), read(join(world.userHome, "decoy.json"))], [login("three"), login("decoy")]);
  assert.deepEqual(masked, ["one", "two", "three"]);
});

Deno.test("a file that an agent writes is followed by whole lines, and a pipe in its place blocks nothing", async () => {
  await using world = await createWorld();
  const path = join(world.root, "file");
  const next = followLines(() => [path]);
  const add = (text: string) => (Deno.writeTextFileSync(path, text, { append: true }), [...next()].filter(Boolean));
  assert.deepEqual([add("one\ntw"), add("o\n"), add("")], [["one"], ["two"], []]);
  assert.equal(add(`${"x".repeat(3 << 20)}\nlast\n`).at(-1), "last");
  await new Deno.Command("mkfifo", { args: [join(world.root, "pipe")] }).output();
  assert.equal(readPlainFile(join(world.root, "pipe"), 10).length, 0);
});

Deno.test("a program's report gives the reason of its failure", () => {
  const reasons = {
    auth: [
      "Invalid API key · Fix external API key",
      "Not logged in · Please run /login",
      "Please set an Auth method",
      "API key not valid.",
    ],
    rate_limited: [
      "Quota exceeded. Check your plan",
      "You've hit your usage limit",
      "429 for this API key",
      "RESOURCE_EXHAUSTED",
    ],
    agent_error: [
      "500 Internal Server Error",
      "Cannot reach http://127.0.0.1:40129",
      "Prompt is too long",
      "at run (cli.js:429:401)",
    ],
  };
  for (const [reason, reports] of Object.entries(reasons)) {
    for (const report of reports) assert.equal(reasonFor(report), reason, report);
  }
});

Deno.test("no prompt begins with a command or keeps a live mention", async () => {
  const text = fc.string({ unit: fc.constantFrom("@", "/", "\\", " ", "\n", "a", "Task:") });
  await fc.assert(
    fc.property(text, (prompt) => {
      assert.doesNotMatch(literalPrompt(prompt, claude), /^\/|\s@/);
      assert.doesNotMatch(literalPrompt(prompt, gemini), /^\/|[^\\]@/);
      assert.ok(literalPrompt(prompt, codex).endsWith(prompt));
    }),
    { seed: 1 },
  );
});

Deno.test("no line of output makes a reader throw or report a bad count", async () => {
  const types = [
    "system",
    "assistant",
    "user",
    "result",
    "init",
    "message",
    "tool_result",
    "error",
    "turn.completed",
    "item.completed",
  ];
  const value = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.record({ input_tokens: fc.integer(), output_tokens: fc.integer() }),
  );
  const line = fc.record(
    { type: fc.constantFrom(...types), message: value, usage: value, stats: value, error: value },
    { requiredKeys: ["type"] },
  );
  let reported = 0;
  const usage = ({ input_tokens, output_tokens }) => (reported++, assert.ok(input_tokens >= 0 && output_tokens >= 0));
  const turn = { confinement: {}, report: { usage, event() {}, session() {}, conclude() {} } } as unknown as Turn;
  await fc.assert(
    fc.property(fc.constantFrom(claude, codex, gemini, qwen), fc.array(line), (vendor, lines) => {
      const reader = vendor.reader(new Transcript(turn, { name: "agent", signIn: "" }, null));
      for (const line of lines) reader.event(line), reader.record?.(line);
    }),
    { seed: 1, numRuns: 300 },
  );
  assert.ok(reported > 0);
});

Deno.test("each vendor's cached input is counted apart, within all input", () => {
  const tokens = { input_tokens: 100, output_tokens: 5 };
  const cached = { cache_read_input_tokens: 60, cache_creation_input_tokens: 0 };
  const ends = [
    [claude, { type: "result", result: "Done", usage: { ...tokens, input_tokens: 40, ...cached } }],
    [qwen, { type: "result", result: "Done", usage: { ...tokens, ...cached } }],
    [codex, { type: "turn.completed", usage: { ...tokens, cached_input_tokens: 60 } }],
    [gemini, { type: "result", status: "success", stats: { ...tokens, cached: 60 } }],
  ] as const;
  for (const [vendor, end] of ends) {
    let used = {};
    const report = { usage: (usage: object) => used = usage, event() {}, session() {}, conclude() {} };
    vendor.reader(new Transcript({ confinement: {}, report } as unknown as Turn, { name: "", signIn: "" }, null)).event(
      end,
    );
    assert.partialDeepStrictEqual(used, { ...tokens, cache_read_tokens: 60 }, vendor.program);
  }
});
