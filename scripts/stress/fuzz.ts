import assert from "node:assert/strict";
import * as fc from "fast-check";
import { LIMITS } from "../../src/model/limits.ts";
import { clip } from "../../src/model/text.ts";
import { createWorld, type World } from "../../tests/support/world.ts";
import { type BadCall, badCalls, badMessages } from "./bad_input.ts";
import { assertClear, assertStoreIsSound, memoryOf } from "./inspect.ts";
import type { Round } from "./round.ts";
import { callTool, greet, INITIALIZE, openWire, SILENCE_MS, type Wire } from "./wire.ts";

type Server = Awaited<ReturnType<World["serve"]>>;

const HEAP_CAP = { DENO_V8_FLAGS: "--max-old-space-size=256" };
const PEAK_MIB = 512;
const REFUSAL_MS = 2_000;

const over = (limit: number): string => "x".repeat(limit + 1);
const PAST_LIMITS: Required<BadCall>[] = [
  { name: "create_task", wrong: "title", args: { title: over(LIMITS.title) } },
  { name: "create_task", wrong: "description", args: { title: "t", description: over(LIMITS.text) } },
  { name: "create_task", wrong: "labels", args: { title: "t", labels: [over(LIMITS.label)] } },
  {
    name: "create_task",
    wrong: "labels",
    args: { title: "t", labels: Array.from(over(LIMITS.labels), (_, index) => `l${index}`) },
  },
  { name: "create_task", wrong: "labels", args: { title: "t", labels: Array(2_000_000).fill("") } },
  {
    name: "create_task",
    wrong: "depends_on",
    args: { title: "t", depends_on: Array.from(over(LIMITS.dependencies), (_, index) => index + 1) },
  },
  { name: "create_task", wrong: "depends_on", args: { title: "t", depends_on: Array(3_000_000).fill(0) } },
  { name: "update_task", wrong: "note", args: { task_id: 1, note: over(LIMITS.text) } },
  { name: "run_agent", wrong: "message", args: { task_id: 1, agent: "writer", message: over(LIMITS.text) } },
  { name: "list_tasks", wrong: "query", args: { query: over(LIMITS.query) } },
];

async function post(
  server: Server,
  path: string,
  body: string | Uint8Array,
  session = "",
): Promise<{ response: Response; text: string }> {
  const headers = {
    "authorization": `Bearer ${server.token}`,
    "content-type": "application/json",
    "accept": "application/json, text/event-stream",
    ...session ? { "mcp-session-id": session } : {},
  };
  const response = await fetch(server.url + path, {
    method: "POST",
    headers,
    body: body as BodyInit,
    signal: AbortSignal.timeout(SILENCE_MS),
  });
  return { response, text: await response.text() };
}

function assertRefusal(call: BadCall, refusal: string | undefined): void {
  const context = clip(JSON.stringify(call), 400);
  if (refusal !== undefined) assertClear(refusal, context);
  if (call.wrong) assert.ok(refusal?.includes(call.wrong), `${context} was not refused by its field: ${refusal}`);
}

async function sendCall(wire: Wire, server: Server, call: BadCall): Promise<void> {
  assertRefusal(call, (await callTool(wire, call.name, call.args)).refusal);
  const { response, text } = await post(server, `/api/${call.name.replace(/\W/g, "_")}`, JSON.stringify(call.args));
  assertRefusal(call, response.ok ? undefined : text);
  if (call.name === "delete_task") await post(server, "/api/restore_task", JSON.stringify(call.args));
}

async function sendMessage(wire: Wire, server: Server, session: string, message: string | Uint8Array): Promise<void> {
  const context = clip(String(message), 400);
  await wire.write(message);
  assert.deepEqual((await wire.request("ping")).result, {}, context);
  const { response, text } = await post(server, "/mcp", message, session);
  assert.ok(response.status < 500, `${context} gave ${response.status}: ${text}`);
  if (!response.ok) assertClear(text, context);
}

/** Four times the largest request. A server that read it whole before refusing would show in its peak memory. */
async function sendHugeRequest(wire: Wire, server: Server, session: string): Promise<void> {
  const params = { name: "create_task", arguments: { title: over(4 * LIMITS.requestBytes) } };
  const request = JSON.stringify({ jsonrpc: "2.0", id: 0, method: "tools/call", params });
  const [{ error }] = await Promise.all([wire.unmatched(), wire.write(request)]);
  assert.match(error.message, /\d/, "The refusal names the limit");
  for (const path of ["/mcp", "/api/create_task"]) {
    // A server may answer and hang up before the client has sent it all.
    const sent = await post(server, path, request, session).catch(() => null);
    if (sent) assert.equal(sent.response.status, 413);
  }
}

export async function stress({ seed, short }: Round): Promise<string> {
  await using world = await createWorld({
    config: { agents: { writer: { command: "sh", args: ["-c", "seq 100 | tee work"] } } },
  });
  const wire = openWire(world, HEAP_CAP);
  const server = await world.serve({ env: HEAP_CAP });
  await greet(wire);
  // Tasks 1 and 2 and their runs let generated calls get past the look-up, to logs, diffs and merges.
  for (const title of ["One", "Two"]) {
    const run = await server.api("run_agent", {
      task_id: (await server.api("create_task", { title })).id,
      agent: "writer",
    });
    await server.api("get_run", { run_id: run.id, wait_seconds: LIMITS.waitSeconds });
  }
  const greeting = await post(
    server,
    "/mcp",
    JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params: INITIALIZE }),
  );
  const session = greeting.response.headers.get("mcp-session-id") ?? "";

  let slowestMs = 0;
  const limits = [
    () => sendHugeRequest(wire, server, session),
    ...PAST_LIMITS.map((call) => () => sendCall(wire, server, call)),
  ];
  for (const send of limits) {
    const start = performance.now();
    await send();
    slowestMs = Math.max(slowestMs, Math.round(performance.now() - start));
  }
  assert.ok(short || slowestMs < REFUSAL_MS, `Input past a limit took ${slowestMs} ms to refuse`);

  const [calls, messages] = short ? [300, 100] : [7_000, 3_000];
  const { tools } = (await wire.request("tools/list")).result;
  for (const call of await fc.sample(badCalls(tools), { seed, numRuns: calls })) await sendCall(wire, server, call);
  for (const message of await fc.sample(badMessages, { seed, numRuns: messages })) {
    await sendMessage(wire, server, session, message);
  }

  assert.equal((await callTool(wire, "create_task", { title: "Still here" })).refusal, undefined);
  await server.api("create_task", { title: "Still here" });
  assertStoreIsSound(world.home);
  const peak = Math.max(memoryOf(wire.child.pid, "VmHWM"), memoryOf(server.process.pid, "VmHWM"));
  assert.ok(peak < PEAK_MIB, `A server's memory peaked at ${peak} MiB`);
  return `${calls} bad calls, ${messages} malformed messages and ${limits.length} inputs past a limit, each over stdio and HTTP; ` +
    `slowest refusal ${slowestMs} ms, peak memory ${peak} MiB`;
}
