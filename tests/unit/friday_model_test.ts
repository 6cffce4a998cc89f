import assert from "node:assert/strict";
import { Limits } from "../../src/agents/friday/limits.ts";
import { onlyReads } from "../../src/agents/friday/shell_tool.ts";
import { shorten } from "../../src/agents/friday/shorten.ts";
import { isCallAsText } from "../../src/agents/friday/stuck.ts";
import { generate } from "../../src/toolbox/llm.ts";
import { localServer, plainSettings } from "../support/tool_fixtures.ts";

Deno.test("friday learns a model's limits from the words in which its server refuses", async () => {
  const refusals: [message: string, context: number, output: number][] = [
    ["prompt is too long: 213462 tokens > 30000 maximum", 30_000, 18_500],
    ["input length and `max_tokens` exceed context limit: 10000 + 32000 > 40000", 40_000, 28_500],
    ["'max_tokens' is too large: 32000. This model's maximum context length is 32,768 tokens", 32_768, 21_268],
    ["request (10000 tokens) exceeds the available context size (8192 tokens)", 8_192, 1_000],
    ["The input token count (10000) exceeds the maximum number of tokens allowed (9000)", 9_000, 1_000],
    ["`inputs` tokens + `max_new_tokens` must be <= 16000. Given: 10000 `inputs` tokens", 16_000, 4_500],
    ["Please reduce the length of the messages.", 21_000, 9_500],
    ["max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens", Infinity, 8_192],
    ["Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", Infinity, 8_192],
    [
      "maxOutputTokens value of 32000 but the supported range is from 1 (inclusive) to 8193 (exclusive)",
      Infinity,
      8_192,
    ],
    ["max_completion_tokens is too large", Infinity, 16_000],
    ["temperature must be below 2000", Infinity, 32_000],
  ];
  for (const [message, context, output] of refusals) {
    await using server = localServer(() => Response.json({ error: { message } }, { status: 400 }));
    const settings = plainSettings({ llm: { model: "own:coder-2507", providers: { own: { baseUrl: server.url } } } });
    const error = await generate({ messages: [{ role: "user", content: "Hi" }] }, { settings, defaults: {} }).catch((
      error,
    ) => error);
    const limits = new Limits({});
    assert.equal(limits.learn(error, { sent: 10_000, asked: 32_000 }), !message.startsWith("temperature"), message);
    assert.deepEqual([limits.context, limits.outputTokens(10_000)], [context, output], message);
  }
});

Deno.test("a call written as text is told from an answer that only mentions one", () => {
  const names = ["read_file", "bash"];
  const written = [
    '{"name": "read_file", "arguments": {"path": "a"}}',
    'I will look.\n```json\n{\n  "arguments": {},\n  "name": "bash"\n}\n```',
    "<function=read_file>\n<parameter=path>a</parameter>\n</function>",
    '<function_calls><invoke name="ls">',
    '[TOOL_CALLS]bash{"command": "ls"}',
    "<｜tool▁calls▁begin｜>",
    '```tool_code\nprint(default_api.read_file(path="a"))\n```',
    'bash({"command": "ls"})',
    '[calls bash] {"command":"ls"}',
    "<read_file>\n<path>a</path>\n</read_file>",
    "*** Begin Patch\n*** Update File: a",
  ];
  const answers = [
    "I used read_file and bash (twice).",
    'The parser now takes `<tool_call>` and `{"name": "bash"}`.',
    'Run it:\n```bash\nbash test.sh\n```\nThe file has {"name": "app"}.',
    'The workflow has:\n```json\n{"name": "bash", "version": "5.2"}\n```',
    "The template is now:\n```jinja\n<tool_call>{{ call }}</tool_call>\n```",
  ];
  assert.deepEqual([...written, ...answers].filter((text) => isCallAsText(text, names)), written);
});

Deno.test("only commands that plainly read may run beside other calls", () => {
  const reads = ["cat a b", "cd src && grep -rn 'a|b>' . 2>/dev/null | head -5", "git log -3; ls", "sed -n '1,9p' a"];
  const others = [
    "cat a > b",
    "ls; rm a",
    "npm test",
    "find . -delete",
    "sed -n -i 1p a",
    'echo "$(make)"',
    "git stash",
    "catalog",
  ];
  assert.deepEqual([...reads, ...others].filter(onlyReads), reads);
});

Deno.test("shortened output fits its limit, and a failure outranks any number of lesser errors", () => {
  const noise = "ERROR retrying\nok test_error_handling\n".repeat(5_000);
  for (const text of [`${noise}--- FAIL: TestSum\n${noise}`, `${"x".repeat(1e5)} FAIL: TestSum ${"x".repeat(1e5)}`]) {
    for (const limit of [2_000, 30_000]) {
      const short = shorten(text, limit);
      const saved = /All of it is in (\S+)/.exec(short)![1];
      assert.ok(short.length <= limit && short.includes("FAIL: TestSum"));
      assert.equal(Deno.readTextFileSync(saved), text);
      Deno.removeSync(saved);
    }
  }
});
