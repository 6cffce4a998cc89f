import assert from "node:assert/strict";
import { join } from "node:path";
import { held, HOLD, release, sh, start, wholeLog } from "../support/shell_agents.ts";
import { type Answer, createWorld } from "../support/world.ts";

Deno.test("a run commits on the task's branch, and a follow-up carries on there with the history", async () => {
  await using world = await createWorld({
    config: { agents: { scribe: sh('cat > "prompt-$FRIDAY_DEV_RUN_ID"; echo Written') } },
  });
  const mcp = await world.connect();
  const first = await mcp.finish((await start(mcp, "scribe", { title: "Add a note", description: "Be brief" })).id);
  assert.deepEqual([first.status, first.result, first.branch, first.changed_files], [
    "succeeded",
    "Written",
    "friday/1-add-a-note",
    1,
  ]);
  assert.equal(await world.git("rev-parse", first.branch), first.commit);
  assert.match(await world.git("show", `${first.branch}:prompt-1`), /^Task: Add a note\n\nBe brief/);
  assert.equal((await mcp.call("get_task", { task_id: 1 })).status, "in_review");
  assert.deepEqual([await world.git("status", "--porcelain"), await world.git("branch", "--show-current")], [
    "",
    "main",
  ]);
  assert.ok((await wholeLog(mcp, first.id)).some((event) => event.type === "stdout" && event.text === "Written"));

  const second = await mcp.finish(
    (await mcp.call("run_agent", { task_id: 1, agent: "scribe", message: "Now shout" })).id,
  );
  assert.deepEqual([second.worktree, second.changed_files], [first.worktree, 2]);
  assert.match(await world.git("show", `${first.branch}:prompt-2`), /## Earlier runs[^]*Written[^]*Now shout/);
});

Deno.test("a failing agent gives a failed run that says why and keeps its work", async () => {
  await using world = await createWorld({
    config: { agents: { bad: sh("echo half > half.txt; echo 'no licence' >&2; exit 3") } },
  });
  const mcp = await world.connect();
  const run = await mcp.finish((await start(mcp, "bad")).id);
  assert.deepEqual([run.status, run.reason], ["failed", "agent_error"]);
  assert.match(run.error, /status 3[^]*no licence/);
  assert.equal(await world.git("show", `${run.branch}:half.txt`), "half");
  assert.equal((await mcp.call("get_task", { task_id: 1 })).status, "todo");
});

Deno.test("the limit on runs holds across servers, and the rest start by priority", async () => {
  await using world = await createWorld({
    config: { maxConcurrentRuns: 1, agents: { slow: sh(HOLD), quick: sh("true") } },
  });
  const [a, b] = await Promise.all([world.connect(), world.connect()]);
  const first = await start(a, "slow");
  const queued = [];
  for (const priority of ["low", "urgent", "medium", "high"]) queued.push(await start(b, "quick", { priority }));
  assert.deepEqual(queued.map((run) => run.status), Array(4).fill("queued"));
  assert.match(queued[0].waiting_for, /maxConcurrentRuns/);
  assert.match(await a.refusal("delete_task", { task_id: 2 }), /run 2 is active/);
  assert.equal((await a.call("stop_agent", { task_id: queued.pop().task_id })).status, "stopped");
  await release(first);
  const ended = await Promise.all([first, ...queued].map((run) => a.finish(run.id)));
  ended.sort((x, y) => x.started_at.localeCompare(y.started_at));
  assert.deepEqual(ended.map((run) => run.task_id), [1, 3, 4, 2]);
  ended.slice(1).forEach((run, at) => assert.ok(run.started_at >= ended[at].ended_at));
});

Deno.test("a failed check goes back to the agent with its output, until it passes or the retries are spent", async () => {
  const agents = {
    learner: sh("if grep -q 'wanted: good'; then echo good > f; else echo bad > f; fi"),
    dunce: sh("echo bad >> f"),
  };
  const check = "touch report.xml; grep -qx good f || { echo 'wanted: good'; exit 7; }";
  await using world = await createWorld({ config: { agents, check, checkRetries: 1, setup: "echo once >> built" } });
  const mcp = await world.connect();
  const [fixed, hopeless] = await Promise.all(
    ["learner", "dunce"].map(async (agent) => mcp.finish((await start(mcp, agent)).id)),
  );
  assert.equal(fixed.status, "succeeded");
  assert.deepEqual(fixed.check, {
    command: check,
    passed: true,
    exit_code: 0,
    commit: fixed.commit,
    output: "",
    attempts: 2,
  });
  assert.equal(await world.git("diff", "--name-only", "main", fixed.branch), "f");
  assert.deepEqual([hopeless.reason, hopeless.check.exit_code, hopeless.check.attempts], ["check_failed", 7, 2]);
  assert.match(hopeless.error, /wanted: good/);

  await mcp.finish(
    (await mcp.call("run_agent", { task_id: fixed.task_id, agent: "learner", message: "wanted: good" })).id,
  );
  assert.equal(Deno.readTextFileSync(join(fixed.worktree, "built")), "once\n");
});

Deno.test("a race gives each agent its own branch, side by side, and a follow-up finds the right one", async () => {
  await using world = await createWorld({
    config: {
      agents: { a: sh("echo a >> f"), b: sh("seq 3 > f; touch g"), c: sh("true") },
      check: "test -e g",
      checkRetries: 0,
    },
  });
  const { call, finish, refusal } = await world.connect();
  await call("create_task", { title: "Race" });
  const { runs } = await call("race_agents", { task_id: 1, agents: ["a", "b"] });
  await Promise.all(runs.map((run: Answer) => finish(run.id)));
  const task = await call("get_task", { task_id: 1 });
  assert.equal(task.status, "in_review");
  assert.deepEqual(
    task.runs.map((
      run: Answer,
    ) => [run.branch, run.race_id, run.check.passed, run.insertions, run.duration_seconds > 0]),
    [["friday/1-race-a", 1, false, 1, true], ["friday/1-race-b", 1, true, 3, true]],
  );
  assert.match(
    await refusal("run_agent", { task_id: 1, agent: "c" }),
    /1 \(a, failed\), 2 \(b, succeeded\)[^]*"run_id":2/,
  );
  assert.equal((await finish((await call("run_agent", { task_id: 1, agent: "a", message: "More" })).id)).insertions, 2);
  await call("merge_task", { task_id: 1, run_id: 2 });
  assert.match(await refusal("merge_task", { task_id: 1, run_id: 3 }), /Run 2 of the same race is already merged/);
  assert.equal(await world.git("show", "main:f"), "1\n2\n3");
  assert.equal(await world.git("show", "friday/1-race-a:f"), "a\na");
});

Deno.test("a log can be followed while it grows, and waiting ends on time", async () => {
  await using world = await createWorld({ config: { agents: { counter: sh(`seq 3; ${HOLD}; seq 4 5000`) } } });
  const mcp = await world.connect();
  const run = await start(mcp, "counter");
  await held(run);
  assert.equal((await mcp.call("get_run", { run_id: run.id, wait_seconds: 0.3 })).status, "running");
  const { next_cursor } = await mcp.call("get_logs", { task_id: 1 });
  await release(run);
  await mcp.finish(run.id);
  const printed = (events: Answer[]) =>
    events.filter((event) => event.type === "stdout").map((event) => Number(event.text));
  const rest = await mcp.call("get_logs", { task_id: 1, cursor: next_cursor, limit: 10_000 });
  assert.ok(printed(rest.events)[0] === 4 && rest.next_cursor && JSON.stringify(rest).length <= 48_000);
  const tail = await mcp.call("get_logs", { run_id: run.id, tail: 4000 });
  assert.deepEqual([printed(tail.events).at(-1), tail.next_cursor], [5000, null]);
  assert.deepEqual(printed(await wholeLog(mcp, run.id)), Array.from({ length: 5000 }, (_, n) => n + 1));
});

Deno.test("a typo in the config holds queued runs and still lets a run be stopped", async () => {
  const config = { maxConcurrentRuns: 1, agents: { slow: sh(HOLD), quick: sh("true") } };
  await using world = await createWorld({ config });
  const mcp = await world.connect();
  const [going, queued] = [await start(mcp, "slow"), await start(mcp, "quick")];
  await held(going);
  Deno.writeTextFileSync(join(world.home, "config.json"), "{ oops");
  assert.equal((await mcp.call("stop_agent", { run_id: going.id })).status, "stopped");
  world.writeConfig(config);
  assert.equal((await mcp.finish(queued.id)).status, "succeeded");
});

Deno.test("a follow-up has the task's code after a prune, whether that code was merged by hand or never", async () => {
  await using world = await createWorld({
    config: { agents: { adder: sh("echo x >> f$FRIDAY_DEV_TASK_ID; cat f$FRIDAY_DEV_TASK_ID") } },
  });
  const mcp = await world.connect();
  const merged = await mcp.finish((await start(mcp, "adder")).id);
  await mcp.finish((await start(mcp, "adder")).id);
  await world.git("merge", merged.branch);
  await mcp.call("update_task", { task_id: 2, status: "cancelled" });
  assert.equal((await world.json(["prune"])).removed.length, 2);
  for (const task_id of [1, 2]) {
    assert.equal(
      (await mcp.finish((await mcp.call("run_agent", { task_id, agent: "adder", message: "More" })).id)).result,
      "x\nx",
    );
    await mcp.call("merge_task", { task_id });
  }
});

Deno.test("a commit dropped from the base does not come back with a task that had merged it in", async () => {
  await using world = await createWorld({ config: { agents: { writer: sh("echo agent > README.md") } } });
  const mcp = await world.connect();
  await mcp.finish((await start(mcp, "writer")).id);
  for (const name of ["README.md", "secret"]) {
    Deno.writeTextFileSync(join(world.repo, name), "mine\n");
    await world.git("add", name);
    await world.git("commit", "--message", name);
  }
  assert.match(await mcp.refusal("merge_task", { task_id: 1 }), /conflicts/);
  await mcp.finish((await mcp.call("run_agent", { task_id: 1, agent: "writer", message: "Resolve" })).id);
  for (const undone of ["the secret", "the merge"]) {
    await world.git("reset", "--hard", "HEAD~");
    await mcp.call("merge_task", { task_id: 1 });
    assert.deepEqual([await world.git("ls-tree", "--name-only", "main"), await world.git("show", "main:README.md")], [
      "README.md",
      "agent",
    ], undone);
  }
});

Deno.test("a shell that lacks a variable of the config can still read and stop the editor's run", async () => {
  await using world = await createWorld({ config: { agents: { slow: { ...sh(HOLD), env: { A_KEY: "${A_KEY}" } } } } });
  await held(await start(await world.connect({ env: { A_KEY: "sk-0123456789" } }), "slow"));
  assert.equal((await world.json(["logs", "1"])).status, "running");
  assert.equal((await world.json(["stop", "1"])).status, "stopped");
  assert.match((await world.cli(["run", "1", "--agent", "slow"])).stderr, /variable A_KEY, which is not set/);
});
