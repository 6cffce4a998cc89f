import assert from "node:assert/strict";
import { join } from "node:path";
import { Store } from "../../src/store/store.ts";
import { readRecord } from "../../src/system/files.ts";
import { processesNaming } from "../support/processes.ts";
import { held, HOLD, release, sh, start, wholeLog } from "../support/shell_agents.ts";
import { createWorld, PROGRAM, until, type World } from "../support/world.ts";

function record(world: World, runId: number) {
  using store = new Store(join(world.home, "friday.db"));
  const [marker = ""] = store.column<string>("SELECT marker FROM runs WHERE id = ?", runId);
  const lock = join(world.home, "jobs", `${marker}.lock`);
  const supervisor = readRecord(lock) ?? "";
  return { pid: parseInt(supervisor), supervisor, lock, processes: () => processesNaming(marker) };
}

Deno.test("a run outlives its server, whether stdin closes or the process group is killed", async () => {
  await using world = await createWorld({
    config: { agents: { slow: sh(`echo before; ${HOLD}; echo after; touch f`) } },
  });
  const first = await world.connect();
  const closed = await start(first, "slow");
  await first.client.close();

  await world.json(["task", "create", "Second"]);
  const group = new Deno.Command(PROGRAM, {
    args: ["run", "2", "--agent", "slow", "--wait"],
    cwd: world.repo,
    env: world.env,
    clearEnv: true,
    detached: true,
    stdout: "null",
    stderr: "null",
  }).spawn();
  const mcp = await world.connect();
  const killed = await until(async () => (await mcp.call("get_task", { task_id: 2 })).runs[0]);
  await held(await mcp.call("get_run", { run_id: killed.id }));
  Deno.kill(-group.pid, "SIGKILL");
  await group.status;

  assert.equal((await mcp.call("stop_agent", { run_id: killed.id })).status, "stopped");
  await release(closed);
  assert.equal((await mcp.finish(closed.id)).status, "succeeded");
  const printed = (await wholeLog(mcp, closed.id)).filter((event) => event.type === "stdout");
  assert.deepEqual(printed.map((event) => event.text), ["before", "after"]);
});

Deno.test("a killed supervisor's run is interrupted and resumable; a suspended one is not dead; a reused pid is safe", async () => {
  const agents = { slow: sh(`echo draft > draft.txt; ${HOLD}`), closer: sh("rm .held; cat draft.txt") };
  await using world = await createWorld({ config: { agents } });
  const mcp = await world.connect();
  const run = await start(mcp, "slow");
  await held(run);
  const { pid, supervisor, lock, processes } = record(world, run.id);
  Deno.kill(pid, "SIGSTOP");
  assert.equal((await mcp.call("get_run", { run_id: run.id, wait_seconds: 0.2 })).status, "running");
  Deno.kill(pid, "SIGKILL");

  await using bystander = new Deno.Command("sleep", { args: ["600"] }).spawn();
  Deno.writeTextFileSync(lock, supervisor.replace(String(pid), String(bystander.pid)));
  assert.equal((await mcp.finish(run.id)).status, "interrupted");
  await mcp.call("stop_agent", { run_id: run.id });
  await until(() => processes().length === 0);
  const resumed = await mcp.finish((await mcp.call("run_agent", { task_id: 1, agent: "closer", message: "Go on" })).id);
  assert.deepEqual([resumed.status, resumed.result, resumed.changed_files], ["succeeded", "draft", 1]);
  bystander.kill("SIGINT");
  assert.equal((await bystander.status).signal, "SIGINT");
});

for (const autonomy of ["workspace-write", "skip-permissions-unsafe"]) {
  Deno.test(`no descendant outlives a stop or an exit, under ${autonomy}`, async () => {
    const stray = "setsid sh -c 'trap \"\" TERM; sleep 600' &";
    const agents = { stubborn: sh(`trap '' TERM; ${stray} ${HOLD}`), leaver: sh(`${stray} echo done`) };
    await using world = await createWorld({ config: { agents, maxAutonomy: autonomy } });
    const mcp = await world.connect();
    const [stubborn, leaver] = [
      await start(mcp, "stubborn", {}, { autonomy }),
      await start(mcp, "leaver", {}, { autonomy }),
    ];
    await held(stubborn);
    assert.ok(record(world, stubborn.id).processes().length >= 2);
    assert.equal((await mcp.call("stop_agent", { task_id: 1 })).status, "stopped");
    assert.equal((await mcp.finish(leaver.id)).result, "done");
    await until(() => [stubborn, leaver].every((run) => record(world, run.id).processes().length === 0));
  });
}

Deno.test("silence and endless talk both end in a timeout that names its setting", async () => {
  const agents = { silent: sh("sleep 600"), chatty: sh("while :; do echo on; sleep 0.1; done") };
  const limits = [["silent", "idleMinutes"], ["chatty", "runMinutes"]] as const;
  await Promise.all(limits.map(async ([agent, limit]) => {
    await using world = await createWorld({ config: { agents, timeouts: { [limit]: 0.02 } } });
    const mcp = await world.connect();
    const run = await mcp.finish((await start(mcp, agent)).id);
    assert.deepEqual([run.status, run.reason], ["failed", "timeout"]);
    assert.ok(run.error.includes(`timeouts.${limit}`), run.error);
  }));
});

Deno.test("an agent that prints its result and hangs has succeeded", async () => {
  await using world = await createWorld();
  const program = join(world.root, "claude");
  const result = JSON.stringify({ type: "result", subtype: "success", is_error: false, result: "Finished" });
  Deno.writeTextFileSync(program, `#!/bin/sh\ntouch f; echo '${result}'; sleep 600\n`, { mode: 0o755 });
  world.writeConfig({ agents: { claude: { command: program, env: { ANTHROPIC_API_KEY: "dummy" } } } });
  const mcp = await world.connect();
  const run = await mcp.finish((await start(mcp, "claude")).id);
  assert.deepEqual([run.status, run.result, run.changed_files], ["succeeded", "Finished", 1]);
});

Deno.test("500 MB of output with a huge line and invalid UTF-8 leaves a capped log, and the result survives", async () => {
  const flood =
    "head -c 20000000 /dev/zero | tr '\\0' x; printf '\\n\\377\\376\\n'; yes $(seq -s. 300) | head -c 480000000";
  await using world = await createWorld({
    config: { agents: { loud: sh(`${flood}; echo; ${HOLD}; echo The answer`) } },
  });
  const mcp = await world.connect();
  const started = await start(mcp, "loud");
  await held(started);
  if (Deno.build.os === "linux") {
    const status = Deno.readTextFileSync(`/proc/${record(world, started.id).pid}/status`);
    assert.ok(Number(/VmHWM:\s*(\d+)/.exec(status)![1]) < 200_000, status);
  }
  await release(started);
  const run = await mcp.finish(started.id);
  assert.equal(run.status, "succeeded");
  assert.ok(Deno.statSync(join(world.home, "logs", "1.jsonl")).size < 70 * 2 ** 20);
  assert.match((await world.json(["status", "1"])).result, /The answer$/);
  const head = JSON.stringify(await mcp.call("get_logs", { run_id: 1, limit: 6 }));
  assert.match(head, /"gap".*too long.*\ufffd\ufffd/);
  const { events } = await world.json(["logs", "1", "--tail", "300"]);
  assert.match(JSON.stringify(events), /"gap".*events were left out.*The answer/);
});
