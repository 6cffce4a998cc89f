import assert from "node:assert/strict";
import { join } from "node:path";
import type { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { PATIENT, readJson, updatesOf } from "../support/mcp.ts";
import { sh } from "../support/shell_agents.ts";
import { type Answer, createWorld, until } from "../support/world.ts";

async function promptText(client: Client, name: string, args: Record<string, string> = {}): Promise<string> {
  const { messages }: Answer = await client.getPrompt({ name, arguments: args });
  return messages[0].content.text;
}

Deno.test("every form of URI can be read, and its variables completed", async () => {
  await using world = await createWorld({ config: { agents: { echo: sh("echo greetings") } } });
  const { client, call, finish } = await world.connect();
  await call("create_project", { path: world.repo, name: "My App" });
  await call("create_task", { title: "Fix auth flow", labels: ["backend"] });
  await call("create_task", { title: "Paint it" });
  await finish((await call("run_agent", { task_id: 2, agent: "echo" })).id);
  const titles = async (uri: string) => (await readJson(client, uri)).tasks.map((task: Answer) => task.title);

  assert.equal((await readJson(client, "task://1")).title, "Fix auth flow");
  assert.deepEqual(await titles("task://list"), ["Paint it", "Fix auth flow"]);
  assert.deepEqual(await titles("task://list?label=backend&limit=5"), ["Fix auth flow"]);
  assert.deepEqual(await titles("task://search?q=auth%20flow"), ["Fix auth flow"]);
  assert.equal((await readJson(client, "project://My%20App")).path, world.repo);
  assert.equal((await readJson(client, "project://list")).projects[0].name, "My App");
  for (const uri of ["logs://task/2", "logs://agent/1"]) {
    assert.ok((await readJson(client, uri)).events.some(({ text }: Answer) => text === "greetings"));
  }
  for (const uri of ["task://99", "project://none", "logs://agent/9", "file:///notes", "task://"]) {
    await assert.rejects(readJson(client, uri), { code: -32002 }, uri);
  }
  await assert.rejects(readJson(client, "task://abc"), { code: -32602, message: /task_id/ });

  const completed: Record<string, string[]> = {};
  for (const { uriTemplate: uri } of (await client.listResourceTemplates()).resourceTemplates) {
    const argument = { name: /(\w+)}/.exec(uri)![1]!, value: "" };
    completed[uri] = (await client.complete({ ref: { type: "ref/resource", uri }, argument })).completion.values;
  }
  assert.deepEqual(completed, {
    "task://search{?q}": ["backend"],
    "task://{task_id}": ["2", "1"],
    "project://{project}": ["My App"],
    "logs://task/{task_id}": ["2", "1"],
    "logs://agent/{run_id}": ["1"],
  });
  const ref = { type: "ref/prompt", name: "review-code" } as const;
  assert.deepEqual((await client.complete({ ref, argument: { name: "task_id", value: "2" } })).completion.values, [
    "2",
  ]);
});

Deno.test("a subscription fires when another process changes that task or log, until it is ended", async () => {
  await using world = await createWorld({ config: { agents: { patient: PATIENT } } });
  const [{ client }, other] = await Promise.all([world.connect(), world.connect()]);
  const updates = updatesOf(client);
  const expect = async (...uris: string[]) => {
    await until(() => uris.every((uri) => updates.includes(uri)));
    return updates.splice(0);
  };
  await client.subscribeResource({ uri: "project://list" });
  await other.call("create_project", { path: world.repo });
  await expect("project://list");
  await client.unsubscribeResource({ uri: "project://list" });

  for (const title of ["Untouched", "Watched"]) await other.call("create_task", { title });
  for (const uri of ["task://1", "task://2", "task://list"]) await client.subscribeResource({ uri });
  await other.call("update_task", { task_id: 2, priority: "urgent" });
  assert.deepEqual(await expect("task://2", "task://list"), ["task://2", "task://list"]);
  await other.call("delete_task", { task_id: 1 });
  await expect("task://1");

  await client.subscribeResource({ uri: "logs://task/2" });
  const run = await other.call("run_agent", { task_id: 2, agent: "patient" });
  await expect("logs://task/2");
  await until(async () => JSON.stringify(await readJson(client, "logs://task/2")).includes('"first"'));
  await client.subscribeResource({ uri: `logs://agent/${run.id}` });
  Deno.writeTextFileSync(join(run.worktree, "go"), "");
  await expect(`logs://agent/${run.id}`, "logs://task/2");
  await assert.rejects(client.subscribeResource({ uri: "task://abc" }), { message: /task_id/ });
});

Deno.test("prompts carry the project's labels and check, a failing run's last lines, and the recent diff", async () => {
  const agents = {
    broken: sh("seq 100; echo no such table >&2; exit 3"),
    writer: sh("echo fresh > new.txt"),
  };
  await using world = await createWorld({
    config: { agents, check: "test -f README.md" },
    env: { MY_API_KEY: "key-1234567890" },
  });
  const { client, call, finish } = await world.connect();
  assert.match(await promptText(client, "fix-bug"), /ask me what goes wrong/);
  await call("create_task", { title: "Migrate", labels: ["database"] });
  await call("create_task", { title: "Add a file" });
  const runs = [
    await call("run_agent", { task_id: 1, agent: "broken" }),
    await call("run_agent", { task_id: 2, agent: "writer" }),
  ];
  await Promise.all(runs.map(({ id }) => finish(id)));

  assert.match(
    await promptText(client, "create-feature", { feature: "Dark mode", project: "" }),
    /Dark mode[^]*database[^]*test -f README/,
  );
  for (const args of [{ bug: "It crashes" }, { run_id: "1" }] as Record<string, string>[]) {
    const text = await promptText(client, "fix-bug", args);
    assert.match(text, /failed \(agent_error\)[^]*\[stdout\] 100/);
    assert.ok(text.includes("no such table") && !text.includes("[stdout] 5\n"));
  }
  assert.match(
    await promptText(client, "review-code", { task_id: "2", focus: "naming" }),
    /Add a file[^]*check passed[^]*\+fresh[^]*naming/,
  );
  assert.match(await promptText(client, "review-code"), /last commit[^]*\+# app/);
  Deno.writeTextFileSync(join(world.repo, "README.md"), "```\nkey-1234567890\n" + "a long change\n".repeat(50_000));
  Deno.writeTextFileSync(join(world.repo, "draft.txt"), "");
  const review = await promptText(client, "review-code");
  assert.match(review, /uncommitted[^]*````diff[^]*\+\[secret\][^]*goes on[^]*draft\.txt/);
  assert.ok(review.length < 48_000);

  await assert.rejects(promptText(client, "create-feature"), { code: -32602, message: /needs the argument feature/ });
  await assert.rejects(promptText(client, "fix-bug", { bugg: "x" }), { message: /no argument "bugg"/ });
  await assert.rejects(promptText(client, "other"), { message: /create-feature, fix-bug, review-code/ });
});
