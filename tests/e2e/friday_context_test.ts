import assert from "node:assert/strict";
import { join } from "node:path";
import { asksForNotes, chatChunk, eventStream, fridayOn, ROUTER, toolResults } from "../support/friday.ts";
import { calls, PROVIDERS } from "../support/tool_fixtures.ts";
import type { Answer } from "../support/world.ts";

const [anthropic] = PROVIDERS;
const LINES = 370;
const refusal = (message: string): Response =>
  Response.json({ error: { type: "invalid_request_error", message } }, { status: 400 });

/** Files of 28 KB, each line of which names its file and its number. */
function sources(count: number): Record<string, string> {
  return Object.fromEntries(Array.from({ length: count }, (_, file) => {
    const lines = Array.from({ length: LINES }, (_, line) => `<${file}:${line + 1}>`.padEnd(74, "."));
    return [`f${file}`, `${lines.join("\n")}\n`];
  }));
}

/** A model that asks for all of `count` files at once, and reads on only where a result tells it to. */
function reader(count: number) {
  const seen = new Set<string>();
  let asked: string[] = [];
  const script = (request: Answer): Answer => {
    if (asksForNotes(request)) return { content: `Notes: read ${seen.size} lines.` };
    const results = asked.length > 0 ? toolResults(request).slice(-asked.length) : [];
    for (const [line] of results.join().matchAll(/<\d+:\d+>/g)) seen.add(line);
    const next = asked.length === 0
      ? Object.keys(sources(count)).map((path) => ({ path, offset: 1 }))
      : asked.map((path, at) => ({ path, offset: Number(/offset (\d+)/.exec(results[at])?.[1]) }));
    const reads = next.filter(({ offset }) => offset > 0);
    asked = reads.map(({ path }) => path);
    return reads.length > 0 ? calls(...reads.map((read) => ["read_file", read])) : { content: "Read them all." };
  };
  return { seen, script };
}

Deno.test("fourteen files that are read in one step all reach the model in the next request", async () => {
  const { seen, script } = reader(14);
  await using friday = await fridayOn(script, { files: sources(14) });
  const run = await friday.run();
  assert.deepEqual([run.status, seen.size, friday.requests.length], ["succeeded", 14 * LINES, 2], run.error);
});

Deno.test("results that outgrow a small context come in parts, and none is summarised unread", async () => {
  const { seen, script } = reader(3);
  await using friday = await fridayOn(script, { files: sources(3), options: { contextTokens: 10_000 } });
  const run = await friday.run();
  assert.deepEqual([run.status, seen.size], ["succeeded", 3 * LINES], run.error);
  assert.ok(friday.requests.some(asksForNotes) && friday.requests.length < 15);
  assert.ok(friday.bodies.every(({ length }) => length < 4 * 10_000));
});

Deno.test("when the server refuses unread results, they are cut to its context and the rest can be read", async () => {
  const { seen, script } = reader(6);
  await using friday = await fridayOn(script, {
    provider: anthropic,
    files: sources(6),
    server: (body) =>
      JSON.stringify(body).length > 90_000 ? refusal("prompt is too long: 61000 tokens > 30000 maximum") : undefined,
  });
  const run = await friday.run();
  assert.deepEqual([run.status, seen.size], ["succeeded", 6 * LINES], run.error);
  assert.equal(friday.bodies.length - friday.requests.length, 1);
});

Deno.test("if the model writes no notes, a record of the steps takes their place", async () => {
  for (const noNotes of [{ content: " " }, calls(["list_files", {}])]) {
    let step = 0;
    await using friday = await fridayOn((request) => {
      if (asksForNotes(request)) return noNotes;
      return ++step > 8 ? { content: "Done." } : calls(["bash", { command: `echo FINDING-${step}; seq 1000` }]);
    }, { options: { contextTokens: 10_000 } });
    assert.equal((await friday.run()).result, "Done.");
    const { messages } = friday.requests.at(-1);
    assert.match(messages[1].content, /^Task: Fix the sum[^]*notes replace[^]*FINDING-1\b[^]*FINDING-2\b/);
    assert.match(messages.at(-1).content, /^FINDING-8\n1\n[^]*\n1000\n/);
  }
});

Deno.test("notes are asked for at the end of the cached conversation, and a follow-up is not summarised away", async () => {
  const script = [calls(["read_file", { path: "f0" }]), { content: "Read." }, { content: "NOTES" }, {
    content: "Done.",
  }];
  await using friday = await fridayOn(script, { files: sources(1), options: { contextTokens: 13_000 } });
  await friday.run();
  const message = `Now do this: ${"and that ".repeat(1_000)}END`;
  assert.equal((await friday.run({ message })).result, "Done.");
  const [, last, notes, next] = friday.requests;
  assert.deepEqual([notes.messages.slice(0, -1), notes.tools], [last.messages, last.tools]);
  assert.match(next.messages[1].content, /NOTES$/);
  assert.ok(next.messages.at(-1).content.includes(message));
});

Deno.test("if the server refuses to be asked for notes after a result, they are written from a record", async () => {
  const { seen, script } = reader(2);
  const server = (body: Answer): Response | undefined =>
    body?.tools && asksForNotes(body) ? refusal("Unexpected role 'user' after role 'tool'") : undefined;
  await using friday = await fridayOn(script, { files: sources(2), options: { contextTokens: 10_000 }, server });
  assert.deepEqual([(await friday.run()).status, seen.size], ["succeeded", 2 * LINES]);
  assert.match(friday.requests.at(-1).messages[1].content, /Notes: read \d+ lines/);
});

Deno.test("friday fits the context that Ollama reports, and fails with the remedy if that is too small", async () => {
  const loaded = (context_length: number) => (_: Answer, path: string) =>
    path === "/api/ps" ? Response.json({ models: [{ name: "qwen3:8b", context_length }] }) : undefined;
  const { seen, script } = reader(2);
  await using roomy = await fridayOn(script, { files: sources(2), server: loaded(16_384) });
  assert.deepEqual([(await roomy.run()).status, seen.size], ["succeeded", 2 * LINES]);
  assert.ok(roomy.bodies.every(({ length }) => length < 3 * 16_384));

  const long = { "AGENTS.md": "A rule. ".repeat(3_000) };
  for (const [files, answer] of [[sources(1), calls(["list_files", {}])], [long, { content: "Done." }]]) {
    await using cramped = await fridayOn(() => answer, { files, server: loaded(4_096) });
    const run = await cramped.run();
    assert.deepEqual([run.status, cramped.requests.length], ["failed", 1]);
    assert.match(run.error, /4096 tokens.*OLLAMA_CONTEXT_LENGTH/);
  }
});

Deno.test("Claude's cache is used beside other providerOptions and through a router, unless it is turned off", async () => {
  const script = [calls(["list_files", {}]), { content: "Done." }];
  const mark = { type: "ephemeral" };
  const lastBody = async (provider: Pick<typeof ROUTER, "llm">, providerOptions: object): Promise<Answer> => {
    await using friday = await fridayOn(script, { provider, options: { providerOptions } });
    assert.equal((await friday.run()).result, "Done.");
    return JSON.parse(friday.bodies[1]);
  };
  const direct = await lastBody(anthropic, { anthropic: { effort: "low" } });
  assert.deepEqual([direct.cache_control, direct.system[0].cache_control, direct.output_config.effort], [
    mark,
    mark,
    "low",
  ]);
  const { messages } = await lastBody(ROUTER, { router: { user: "me" } });
  assert.deepEqual(messages.map(({ content }) => content?.[0]?.cache_control), [mark, undefined, undefined, mark]);
  assert.doesNotMatch(
    JSON.stringify(await lastBody(anthropic, { anthropic: { cacheControl: null } })),
    /cache_control/,
  );
});

Deno.test("a run's usage counts cached tokens apart", async () => {
  const usage = { prompt_tokens: 100, completion_tokens: 1, prompt_tokens_details: { cached_tokens: 70 } };
  const server = (): Response => eventStream([chatChunk({ content: "Done." }, "stop"), { choices: [], usage }]);
  await using friday = await fridayOn([], { provider: ROUTER, server });
  const run = await friday.run();
  assert.deepEqual([run.usage.input_tokens, run.usage.cache_read_tokens], [100, 70]);
});

Deno.test("a follow-up replays signed thinking only while the tools and instructions are the same", async () => {
  let signed = 0;
  await using friday = await fridayOn([], {
    provider: anthropic,
    server() {
      const content = [{ type: "thinking", thinking: "Hm.", signature: `sig-${++signed}` }, {
        type: "text",
        text: "Ok",
      }];
      return Response.json({
        type: "message",
        content,
        stop_reason: "end_turn",
        usage: { input_tokens: 1, output_tokens: 1 },
      });
    },
  });
  const replayed = async (more: object = {}): Promise<string[]> => {
    const run = await friday.run({ model: "anthropic:claude-fable-5-1", message: "Go on", ...more });
    assert.equal(run.status, "succeeded", run.error);
    return friday.bodies.at(-1)!.match(/sig-\d/g) ?? [];
  };
  const { worktree } = await friday.run({ model: "anthropic:claude-fable-5-1" });
  assert.deepEqual(await replayed(), ["sig-1"]);
  Deno.writeTextFileSync(join(worktree, "AGENTS.md"), "Use tabs.");
  assert.deepEqual(await replayed(), []);
  assert.deepEqual(await replayed(), ["sig-3"]);
  assert.deepEqual(await replayed({ autonomy: "read-only" }), []);
});

Deno.test("a conversation that version 0.1.0 saved is resumed", async () => {
  await using friday = await fridayOn([{ content: "First." }, { content: "Second." }], { provider: anthropic });
  await friday.run();
  const state = join(friday.world.home, "state");
  const [{ name }] = Deno.readDirSync(state);
  const parts = [
    { type: "reasoning", text: "Hm.", providerOptions: { anthropic: { signature: "sig-old" } } },
    { type: "tool-call", toolCallId: "c1", toolName: "read_file", input: { path: "a" } },
  ];
  const read = { id: "c1", name: "read_file", input: { path: "a" } };
  const saved = [
    { role: "user", content: "Task: Fix the sum" },
    { role: "assistant", content: "", calls: [read], replay: { model: "anthropic:claude-sonnet-5-6", parts } },
    { role: "tool", id: "c1", name: "read_file", content: "1\tOLD TEXT", failed: false },
  ];
  Deno.writeTextFileSync(join(state, name, "agents", "friday", "conversation.json"), JSON.stringify(saved));
  assert.equal((await friday.run({ message: "Go on", model: "anthropic:claude-sonnet-5-6" })).result, "Second.");
  assert.deepEqual(toolResults(friday.requests[1]), ["1\tOLD TEXT"]);
  assert.doesNotMatch(friday.bodies[1], /sig-old/);
});
