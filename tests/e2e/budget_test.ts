import assert from "node:assert/strict";
import { start } from "../support/shell_agents.ts";
import { startModel, vendorProfile } from "../support/vendors.ts";
import { type Answer, createWorld, until } from "../support/world.ts";

Deno.test("a run and a plan end at their token caps, with the work so far kept", async () => {
  const steps = Array.from({ length: 200 }, (_, n) => ({ shell: `touch file-${n}; sleep 0.2` }));
  await using model = await startModel(steps);
  const agents = { claude: await vendorProfile("claude", model) };
  await using world = await createWorld({ config: { agents, budget: { run: { tokens: 400 } } } });
  const mcp = await world.connect();
  const run = await mcp.finish((await start(mcp, "claude")).id);
  assert.deepEqual([run.status, run.reason], ["failed", "over_budget"]);
  assert.ok(run.changed_files > 0 && run.usage.input_tokens + run.usage.output_tokens > 400);
  assert.deepEqual((await mcp.call("get_task", { task_id: 1 })).usage, run.usage);
  assert.equal((await world.json(["usage"])).usage[0].input_tokens, run.usage.input_tokens);

  world.writeConfig({ agents });
  await mcp.call("create_task", { title: "Next", depends_on: [1] });
  await mcp.call("run_plan", { task_ids: [1, 2], agent: "claude", max_tokens: 400 });
  const plan: Answer = await until(async () => {
    const plan = await mcp.call("get_plan", { plan_id: 1, wait_seconds: 30 });
    return plan.status !== "running" && plan;
  });
  assert.match(plan.error, /passed its budget/);
  assert.deepEqual(plan.steps.map((step: Answer) => step.state), ["failed", "blocked"]);
});
