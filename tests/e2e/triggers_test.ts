import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { read, reviewWorld, write } from "../support/review.ts";
import { type Answer, until } from "../support/world.ts";

const SECRET = "hook-secret-0123";
const agents = { listener: { command: "sh", args: ["-c", "cat > prompt"] } };
const deploy = { webhook: { secret: "${HOOK_SECRET}" }, project: "app", agent: "listener", title: "Deploy" };
const bearer = { authorization: `Bearer ${SECRET}` };

function signed(body: string, delivery: string) {
  const signature = `sha256=${createHmac("sha256", SECRET).update(body).digest("hex")}`;
  return { "x-hub-signature-256": signature, "x-github-delivery": delivery, "content-type": "application/json" };
}

async function post(url: string, body: string, headers: Record<string, string>): Promise<Answer> {
  const response = await fetch(url, { method: "POST", body, headers });
  return { http: response.status, retry: response.headers.get("retry-after"), ...await response.json() };
}

Deno.test("a verified webhook makes one task and run with its body as the signal, once across servers, within its limits", async () => {
  const triggers = { deploy: { ...deploy, maxPerHour: 3 } };
  await using w = await reviewWorld({ config: { agents, triggers }, env: { HOOK_SECRET: SECRET } });
  await w.call("create_project", { path: w.repo });
  const server = await w.serve();
  const url = `${server.url}/hooks/deploy`;
  const body = '{"ref": "é ``` main", "id": 12345678901234567890}';
  const refusals = [
    await post(url, body, {}),
    await post(url, body, { authorization: `Bearer ${server.token}` }),
    await post(url, `${body} `, signed(body, "1")),
    await post(`${server.url}/hooks/constructor`, body, bearer),
    await post(url, "{", signed("{", "1")),
    await post(url, " ".repeat(1024 * 1024 + 1), bearer),
    await post(url, body, { ...signed(body, "0"), "x-github-event": "ping" }),
  ];
  assert.deepEqual(refusals.map((it) => it.http), [401, 401, 401, 401, 400, 413, 200]);
  assert.equal((await w.call("list_tasks")).total, 0);

  const second = `${(await w.serve()).url}/hooks/deploy`;
  assert.notEqual(second, url);
  const deliveries = await Promise.all([url, second, url].map((to) => post(to, body, signed(body, "1"))));
  assert.deepEqual(deliveries.map((it) => it.status).sort(), ["duplicate", "duplicate", "started"]);
  assert.equal(new Set(deliveries.map((it) => it.run_id)).size, 1);
  const signal = async ({ run_id }: Answer) => {
    const prompt = read((await w.succeed({ id: run_id })).worktree, "prompt");
    return JSON.parse(/## Signal[^]*?`{3,}json\n([^]*)\n`{3,}/.exec(prompt)![1]);
  };
  assert.deepEqual(await signal(deliveries[0]), { ref: "é ``` main", id: "12345678901234567890" });
  const form = { ...bearer, "content-type": "application/x-www-form-urlencoded" };
  assert.deepEqual(await signal(await post(url, "payload=%7B%22a%22%3A1%7D", form)), { a: 1 });
  assert.deepEqual(await signal(await post(url, `disk full ${SECRET}`, bearer)), { text: "disk full [secret]" });

  const limited = await post(url, "{}", bearer);
  assert.ok(limited.http === 429 && limited.retry > 3000);
  assert.equal((await post(url, body, signed(body, "1"))).status, "duplicate");
  assert.equal((await w.call("list_tasks", { label: "trigger:deploy" })).total, 3);
});

Deno.test("a project's webhook waits for trust, and a redelivery starts a run that could not start before", async () => {
  await using w = await reviewWorld({ env: { HOOK_SECRET: SECRET } });
  write(w.repo, ".friday-dev/config.json", JSON.stringify({ triggers: { deploy: { ...deploy, project: "other" } } }));
  await w.call("create_project", { path: w.repo });
  const url = `${(await w.serve()).url}/hooks/deploy`;
  const deliver = () => post(url, "{}", { ...bearer, "idempotency-key": "a" });
  assert.equal((await deliver()).http, 401);
  await w.json(["trust"]);
  assert.match((await deliver()).error.message, /made task 1 but could not run it.*listener/);
  w.configure({ agents });
  assert.deepEqual(await deliver(), { http: 202, retry: null, status: "started", task_id: 1, run_id: 1 });
  assert.equal((await w.call("get_task", { task_id: 1 })).project, "app");
});

Deno.test("a schedule fires with its metadata and does not overlap itself, and a bad one is named", async () => {
  await using w = await reviewWorld();
  const waiter = { command: "sh", args: ["-c", "cat > prompt; until test -e go; do sleep 0.05; done"] };
  const tick = { cron: "* * * * * *", timezone: "Asia/Kathmandu", project: w.repo, agent: "waiter", title: "Tick" };
  const triggers = { tick, typo: { ...tick, cron: "every day" }, lost: { ...tick, timezone: "Mars/Olympus" } };
  w.configure({ agents: { waiter }, triggers });
  const server = await w.serve({ env: { FRIDAY_DEV_LOG: "info" } });
  await until(() => server.output().split(": skipped").length > 2);
  assert.equal((await w.call("list_tasks")).total, 1);
  for (const name of ["typo", "lost"]) assert.equal(server.output().split(`${name} is not in use`).length, 2);

  const { worktree } = await w.call("get_run", { run_id: 1 });
  await until(async () => (await w.call("get_diff", { task_id: 1 })).insertions > 0);
  assert.match(
    read(worktree, "prompt"),
    /## Signal[^]*"timezone": ?"Asia\/Kathmandu",\s*"scheduled_at": ?"20\S+\.000Z"/,
  );
  write(worktree, "go", "");
  await until(async () => (await w.call("list_tasks")).total === 2);
});
