import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ElicitRequestSchema, LoggingMessageNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { clientWithRoots, newClient, PATIENT } from "../support/mcp.ts";
import { sh } from "../support/shell_agents.ts";
import { type Answer, createWorld, until } from "../support/world.ts";

Deno.test("tools take arguments in the shapes that clients send, and name the field of a bad one", async () => {
  await using world = await createWorld();
  const { client, call, refusal } = await world.connect();
  const task = await call("create_task", { title: "Login", labels: '["ui"]', priority: "High" });
  assert.deepEqual([task.labels, task.priority, task.project], [["ui"], "high", "app"]);
  assert.equal((await call("create_task", { title: "Other", priority: null })).priority, "medium");
  assert.equal((await call("get_task", { task_id: String(task.id) })).title, "Login");
  for (const args of [undefined, null, '{"limit": 5}']) {
    const result: Answer = await client.callTool({ name: "list_tasks", arguments: args as Answer });
    assert.equal(result.structuredContent.total, 2);
    assert.equal(result.content[0].text, JSON.stringify(result.structuredContent));
  }
  for (const task_id of ["12abc", true]) assert.match(await refusal("get_task", { task_id }), /task_id/);
  assert.match(await refusal("get_task", { task_id: 99 }), /99/);
  await assert.rejects(call("trust"), { code: -32602, message: /no tool "trust".*create_task/ });
});

Deno.test("a long answer comes in bounded pages that add up to the whole", async () => {
  await using world = await createWorld();
  const { call } = await world.connect();
  const description = 'a "quoted"\tline 😀\n'.repeat(10_000) + "end";
  const { id } = await call("create_task", { title: "Pasted log", description });
  let [read, cursor] = ["", undefined];
  do {
    const page = await call("get_task", { task_id: id, cursor });
    assert.ok(JSON.stringify(page).length <= 48_000);
    [read, cursor] = [read + page.description, page.next_cursor];
  } while (cursor);
  assert.equal(read, description);
});

Deno.test("the client's roots choose the project, wherever the server starts", async () => {
  await using world = await createWorld();
  const other = join(world.root, "my app 100%");
  await world.git("clone", "--quiet", world.repo, other);
  const worktree = join(world.root, "linked");
  await world.git("worktree", "add", "--quiet", worktree);
  const roots: string[] = [];
  const { client, call, refusal } = await world.connect({ cwd: "/", client: clientWithRoots(roots) });
  const open = (...uris: string[]) => {
    roots.splice(0, Infinity, ...uris);
    return client.sendRootsListChanged();
  };
  const projectOfNewTask = async () => (await call("create_task", { title: "Here" })).project;

  await open(pathToFileURL(other).href);
  assert.equal(await projectOfNewTask(), "my app 100%");
  await open(pathToFileURL(worktree).href);
  assert.equal(await projectOfNewTask(), "app");
  await open("vscode-remote://elsewhere/app", other);
  assert.equal(await projectOfNewTask(), "my app 100%");
  for (const uris of [[], ["file:///${workspaceFolder}"], [other, world.repo]]) {
    await open(...uris);
    const text = await refusal("create_task", { title: "Where?" });
    assert.ok(text.includes("my app 100%") && text.includes("project"), text);
  }
});

Deno.test("a client that declares roots but cannot list them gets the working folder's project", async () => {
  await using world = await createWorld();
  const { call } = await world.connect({ client: newClient({ roots: {} }) });
  assert.equal((await call("create_task", { title: "Here" })).project, "app");
});

Deno.test("get_run reports progress while it waits, and a cancelled wait leaves the run going", async () => {
  await using world = await createWorld({ config: { agents: { patient: PATIENT } } });
  const { client, call } = await world.connect();
  const task = await call("create_task", { title: "Wait" });
  const run = await call("run_agent", { task_id: task.id, agent: "patient" });
  const [cancel, reports] = [new AbortController(), [] as Answer[]];
  const waiting = client.callTool({ name: "get_run", arguments: { run_id: run.id, wait_seconds: 50 } }, undefined, {
    signal: cancel.signal,
    onprogress: (report) => reports.push(report),
  });
  await until(async () => JSON.stringify(await call("get_logs", { run_id: run.id })).includes('"first"'));
  Deno.writeTextFileSync(join(run.worktree, "go"), "");
  await until(() => reports.some(({ message }) => message.includes("second")));
  assert.deepEqual(reports.map(({ progress }) => progress), reports.map((_, index) => index + 1));
  cancel.abort();
  await assert.rejects(waiting);
  assert.equal((await call("get_run", { run_id: run.id })).status, "running");
});

Deno.test("autonomy above the ceiling needs the person to tick a box, for each run", async () => {
  await using world = await createWorld({ config: { agents: { echo: sh("echo done") } } });
  const client = newClient({ elicitation: {} });
  const questions: string[] = [];
  let reply: Answer;
  client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
    questions.push(params.message);
    return reply;
  });
  const { call, refusal, finish } = await world.connect({ client });
  const args = {
    task_id: (await call("create_task", { title: "Risky" })).id,
    agent: "echo",
    autonomy: "skip-permissions-unsafe",
  };

  reply = { action: "accept", content: { allow: true } };
  assert.equal((await finish((await call("run_agent", args)).id)).autonomy, "skip-permissions-unsafe");
  for (
    reply of [{ action: "decline" }, { action: "accept", content: {} }, { action: "accept", content: { allow: false } }]
  ) {
    assert.match(await refusal("run_agent", args), /skip-permissions-unsafe/);
  }
  assert.equal(questions.length, 4);
  assert.match(await (await world.connect()).refusal("run_agent", args), /maxAutonomy/);
});

Deno.test("a client gets log messages only from the level that it sets", async () => {
  await using world = await createWorld();
  const { client, call, refusal } = await world.connect();
  const messages: Answer[] = [];
  client.setNotificationHandler(LoggingMessageNotificationSchema, ({ params }) => void messages.push(params));
  await refusal("get_task", { task_id: 1 });
  await client.setLoggingLevel("info");
  await call("list_tasks");
  await refusal("get_task", { task_id: 2 });
  await until(() => messages.length > 0);
  assert.equal(messages.length, 1);
  assert.match(messages[0].data, /refused: .*2/);
});

Deno.test("each of mcp.capabilities takes effect, and a running server sees edits", async () => {
  await using world = await createWorld();
  const lists = { tools: "listTools", resources: "listResources", prompts: "listPrompts" } as const;
  for (const off of Object.keys(lists)) {
    world.writeConfig({ mcp: { capabilities: { [off]: false } } });
    const { client } = await world.connect();
    for (const [capability, list] of Object.entries(lists)) {
      assert.equal(capability in client.getServerCapabilities()!, capability !== off);
      if (capability === off) await assert.rejects(client[list](), { message: new RegExp(`mcp.capabilities.${off}`) });
      else assert.ok((await client[list]() as Answer)[capability].length > 0);
    }
  }
  const { call, refusal } = await world.connect();
  world.writeConfig({ mcp: { capabilities: { tools: false } } });
  assert.match(await refusal("list_tasks"), /mcp\.capabilities\.tools/);
  world.writeConfig({ mcp: { enabled: false } });
  assert.match(await refusal("list_tasks"), /mcp\.enabled/);
  const { code, stdout, stderr } = await world.cli(["--mcp"]);
  assert.deepEqual([code, stdout], [1, ""]);
  assert.match(stderr, /mcp\.enabled/);
  world.writeConfig({});
  assert.equal((await call("list_tasks")).total, 0);
});

Deno.test("a config is obeyed however it is saved, and a broken one is reported in each call", async () => {
  await using world = await createWorld({ config: {} });
  const file = join(world.home, "config.json");
  const off = '\uFEFF{\r\n  // for now\r\n  "mcp": { "enabled": false, },\r\n}';
  for (const bytes of [Buffer.from(off), Buffer.from(off, "utf16le")]) {
    Deno.writeFileSync(file, bytes);
    assert.match((await world.cli(["--mcp"])).stderr, /mcp\.enabled/);
  }
  world.writeConfig({ mcp: { transport: "${HOW}" } });
  for (const [HOW, code] of [["stdio", 2], ["stdio", 2], ["http", 1]] as const) {
    // Over stdio, --host is wrong usage; over HTTP, this one is tried and fails.
    assert.equal((await world.cli(["--mcp", "--host", "not an address"], { env: { HOW } })).code, code);
  }
  Deno.writeTextFileSync(file, '{\n"mcp": { "enabled": tru }');
  assert.match(await (await world.connect()).refusal("list_tasks"), /config\.json\D+2/);
});
