import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { toolCalls } from "../../tests/support/connection.ts";
import { createWorld } from "../../tests/support/world.ts";
import { assertStoreIsSound, assertTasksExist, handlesOf, memoryOf } from "./inspect.ts";
import { type Dice, dice, type Round } from "./round.ts";

type Calls = ReturnType<typeof toolCalls>;

const WORDS = ["login", "cache", "parser", "deploy", "theme", "export", "upload", "search"];

/** One task's life, in `CALLS_A_TURN` calls. */
async function turn({ call }: Calls, dice: Dice, tasks: Map<number, string>): Promise<number> {
  const word = dice.pick(WORDS);
  const { id, title } = await call("create_task", {
    title: `Fix ${word}`,
    description: `${word} `.repeat(dice.below(200)),
    labels: [word],
  });
  tasks.set(id, title);
  await call("update_task", { task_id: id, priority: "high", note: "Seen" });
  assert.equal((await call("get_task", { task_id: id })).priority, "high");
  assert.ok(
    (await call("list_tasks", dice.pick([{}, { query: word }, { label: word }, { priority: "high" }]))).tasks.length >
      0,
  );
  return id;
}
const CALLS_A_TURN = 4;

async function runAgent({ call, finish }: Calls, taskId: number): Promise<void> {
  const run = await finish((await call("run_agent", { task_id: taskId, agent: "writer" })).id);
  assert.equal(run.status, "succeeded", JSON.stringify(run));
  assert.equal((await call("get_diff", { task_id: taskId })).files.length, 1);
  await call("get_logs", { run_id: run.id });
}

async function connectHttp({ url, token }: { url: string; token: string }): Promise<Calls & AsyncDisposable> {
  const client = new Client({ name: "stress", version: "1" });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  // Its connections must end when it leaves, as a process's do. Once a response has been collected as garbage, Deno
  // no longer closes its stream on abort, so the responses are kept.
  const connections = Deno.createHttpClient({});
  const responses: Response[] = [];
  async function send(input: string | URL, init?: RequestInit): Promise<Response> {
    const response = await fetch(input, { ...init, client: connections });
    responses.push(response);
    return response;
  }
  await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", url), { requestInit, fetch: send }));
  // Like most editors, it leaves without ending its session.
  return { ...toolCalls(client), [Symbol.asyncDispose]: () => client.close().then(() => connections.close()) };
}

/** The medians of a series in its second and last quarters. The first is the warm-up. */
function drift(series: number[]): [number, number] {
  const quarter = Math.floor(series.length / 4);
  const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
  return [median(series.slice(quarter, 2 * quarter)), median(series.slice(-quarter))];
}

export async function stress({ seed, short }: Round): Promise<string> {
  await using world = await createWorld({
    config: { agents: { writer: { command: "sh", args: ["-c", "seq 100 | tee work"] } } },
  });
  const server = await world.serve();
  const overStdio = await Promise.all(Array.from({ length: short ? 2 : 8 }, () => world.connect()));
  const tasks = new Map<number, string>();
  const end = Date.now() + (short ? 0 : 10 * 60_000);

  /** Fifty turns with a person's pauses between them, then a run. */
  async function sitting(calls: Calls, dice: Dice): Promise<void> {
    for (let turns = 1; turns < (short ? 10 : 50); turns++) {
      await turn(calls, dice, tasks);
      await sleep(dice.below(short ? 0 : 200));
    }
    await runAgent(calls, await turn(calls, dice, tasks));
  }
  const clients = overStdio.flatMap((mcp) => [
    (dice: Dice) => sitting(mcp, dice),
    async (dice: Dice) => {
      await using http = await connectHttp(server);
      await sitting(http, dice);
    },
  ]);

  const servers = [server.process, ...overStdio].map(({ pid }) => ({
    pid,
    memory: [] as number[],
    handles: [] as number[],
  }));
  const sampler = setInterval(() => {
    for (const { pid, memory, handles } of servers) {
      memory.push(memoryOf(pid, "VmRSS"));
      handles.push(handlesOf(pid));
    }
  }, 1_000);
  await Promise.all(clients.map(async (sit, index) => {
    const own = dice(`${seed} ${index}`);
    do await sit(own); while (Date.now() < end);
  })).finally(() => clearInterval(sampler));

  assertStoreIsSound(world.home);
  assertTasksExist(world.home, tasks);
  const summary = `${clients.length} clients made over ${tasks.size * CALLS_A_TURN} calls without an error`;
  if (short) return summary;
  const drifts = servers.map(({ memory, handles }, index) => {
    const [[earlyMiB, lateMiB], [earlyHandles, lateHandles]] = [drift(memory), drift(handles)];
    const line = `${
      index === 0 ? "http" : "stdio"
    }: ${earlyMiB} to ${lateMiB} MiB, ${earlyHandles} to ${lateHandles} handles`;
    return { line, flat: lateMiB <= earlyMiB * 1.15 + 8 && lateHandles <= earlyHandles + 8 };
  });
  const report = [summary, ...drifts.map(({ line }) => line)].join("\n  ");
  assert.ok(drifts.every(({ flat }) => flat), `A server grew. ${report}`);
  return report;
}
