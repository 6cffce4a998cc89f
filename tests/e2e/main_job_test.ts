import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { assertEnded, vendorWorld } from "../support/vendors.ts";
import { until } from "../support/world.ts";

Deno.test("an MCP client has Claude Code do a task, and finds the commit on the task's branch", async () => {
  await using world = await vendorWorld(["claude"]);
  world.model.script({ write: "greet.sh", content: "echo hello\n" }, { shell: "sh greet.sh" }, { say: "Added it." });
  Deno.writeTextFileSync(join(world.repo, "README.md"), "# my unsaved work\n");
  const checkout = () => Promise.all([world.git("status", "--porcelain", "--branch"), world.git("rev-parse", "HEAD")]);
  const before = await checkout();

  const task = await world.call("create_task", { title: "Add a greeting", description: "A script that says hello." });
  const started = await world.call("run_agent", { task_id: task.id, agent: "claude" });
  assert.match(started.status, /^(queued|running)$/);
  const run = await world.finish(started.id);

  assertEnded(run, "succeeded");
  assert.deepEqual([run.result, run.changed_files], ["Added it.", 1]);
  assert.match(world.model.requests[0].body, /Task: Add a greeting.*A script that says hello/);
  const events = (await world.logs(run)).filter(({ type }) => /^(tool_|message)/.test(type));
  assert.deepEqual(events.map(({ type }) => type), ["tool_call", "tool_result", "tool_call", "tool_result", "message"]);
  assert.equal(events[3].text, "hello");
  assert.equal(await world.git("show", `${run.branch}:greet.sh`), "echo hello");
  assert.equal(await world.git("rev-list", "--count", `main..${run.branch}`), "1");
  assert.equal((await world.call("get_task", { task_id: task.id })).status, "in_review");
  assert.deepEqual(await checkout(), before);
  assert.equal(Deno.readTextFileSync(join(world.repo, "README.md")), "# my unsaved work\n");
  assert.ok(!existsSync(join(world.repo, "greet.sh")));
});

Deno.test("a plan ends merged although Claude Code's first attempt fails the check", async () => {
  const check = "grep -q 42 answer.txt || { echo the answer is wrong; exit 1; }";
  await using world = await vendorWorld(["claude"], { config: { check } });
  world.model.script(
    ...[{ write: "answer.txt", content: "41\n" }, { say: "First try." }],
    ...[{ shell: "echo 42 > answer.txt" }, { say: "Corrected." }],
    ...[{ shell: "cp answer.txt copy.txt" }, { say: "Copied." }],
  );
  const first = await world.call("create_task", { title: "Find the answer" });
  const second = await world.call("create_task", { title: "Copy the answer", depends_on: [first.id] });

  const plan = await world.call("run_plan", { task_ids: [first.id, second.id], agent: "claude" });
  await until(async () => (await world.call("get_task", { task_id: second.id })).status === "done");

  assert.equal(await world.git("show", `${plan.branch}:copy.txt`), "42");
  const [{ id }] = (await world.call("get_task", { task_id: first.id })).runs;
  const run = await world.call("get_run", { run_id: id });
  assert.deepEqual([run.check.passed, run.check.attempts, run.usage.output_tokens], [true, 2, 80]);
  assert.match(
    world.model.requests[2].body,
    /First try\..*the answer is wrong/,
    "the same conversation gets the failure",
  );
});
