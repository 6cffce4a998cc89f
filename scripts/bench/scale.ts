import assert from "node:assert/strict";
import { LIMITS } from "../../src/model/limits.ts";
import { createWorld } from "../../tests/support/world.ts";
import type { Server } from "./client.ts";
import { compare, race, type Row } from "./measure.ts";
import { startProgram } from "./program.ts";
import { generateTasks, loadTasks, RARE_WORD, type Sample, WORDS } from "./tasks.ts";

type Filter = Partial<Pick<Sample, "status" | "priority">> & { label?: string; query?: string; ready?: boolean };

const ROUNDS = 200;
/** Small enough for the small store to fill it, so that both answers are the same size. */
const PAGE = 20;

const [COMMONEST = "", , , , COMMON = ""] = WORDS;
const MIDDLING = WORDS[100] ?? "";

const FILTERS: Record<string, Filter> = {
  "List": {},
  "Filter by status": { status: "in_progress" },
  "Filter by label": { label: "auth" },
  "Filter by readiness, priority and label": { ready: true, priority: "high", label: "ui" },
  "Search for the commonest word": { query: COMMONEST },
  "Search for a word in 3% of tasks": { query: MIDDLING },
  "Search for a word in ten tasks": { query: RARE_WORD },
  "Search for a word in none": { query: "absent" },
  "Search for two words": { query: `${COMMON} ${COMMONEST}` },
  "Search for one letter": { query: COMMON.slice(0, 1) },
  "Search for three letters": { query: COMMON.slice(0, 3) },
  "Search within a status": { query: COMMON, status: "in_progress" },
  "Search within a label and a priority": { query: COMMONEST, label: "api", priority: "low" },
};

function matches(task: Sample, { status, priority, label, query = "", ready }: Filter): boolean {
  const text = ` ${task.title} ${task.description} ${task.labels.join(" ")}`;
  return (status ?? task.status) === task.status && (priority ?? task.priority) === task.priority &&
    (label === undefined || task.labels.includes(label)) && (!ready || task.status === "todo") &&
    query.split(" ").every((word) => text.includes(` ${word}`));
}

async function checkList({ server, tasks }: { server: Server; tasks: Sample[] }, filter: Filter): Promise<void> {
  const ids = tasks.flatMap((task, index) => matches(task, filter) ? [index + 1] : []).reverse();
  const page = await server.call("list_tasks", { ...filter, limit: PAGE });
  assert.deepEqual(page.tasks.map(({ id }: { id: number }) => id), ids.slice(0, PAGE));
  assert.equal(page.total, page.total_capped ? LIMITS.counted : ids.length);
}

/** Measures a store of 100,000 tasks against one of 1,000. */
export async function benchScale(): Promise<Row[]> {
  await using stack = new AsyncDisposableStack();
  const stores = await Promise.all([100_000, 1_000].map(async (count) => {
    const world = stack.use(await createWorld());
    const tasks = generateTasks(count);
    await loadTasks(world, tasks);
    return { tasks, server: stack.use(await startProgram(world)) };
  }));
  const rows: Row[] = [];
  async function add(name: string, call: (server: Server, round: number) => unknown): Promise<void> {
    const actions = stores.map(({ server }) => (round: number) => call(server, round));
    const [ours = NaN, reference = NaN] = await race(ROUNDS, ...actions);
    rows.push(compare(`${name}: 100,000 tasks against 1,000`, { ours, reference, most: 2 }));
  }
  for (const [name, filter] of Object.entries(FILTERS)) {
    for (const store of stores) await checkList(store, filter);
    await add(name, (server) => server.call("list_tasks", { ...filter, limit: PAGE }));
  }
  const fresh = generateTasks(ROUNDS, 2).map(({ status: _status, ...task }) => task);
  await add("Create", (server, round) => server.call("create_task", fresh[round]));
  await add("Update", (server, round) => server.call("update_task", { task_id: round + 1, ...fresh[round] }));
  return rows;
}
