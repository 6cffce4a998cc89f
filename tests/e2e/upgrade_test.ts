import assert from "node:assert/strict";
import { cpSync, existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { APP } from "../../scripts/build/app.ts";
import { run as runProgram, scratchFolder } from "../../scripts/shell.ts";
import { assertStoreIsSound, query } from "../../scripts/stress/inspect.ts";
import { MIGRATIONS } from "../../src/store/migrations.ts";
import { Store } from "../../src/store/store.ts";
import { sha256 } from "../../src/system/digest.ts";
import { processesNaming } from "../support/processes.ts";
import { read, reviewWorld, SHELL_AGENT, write } from "../support/review.ts";
import { held, HOLD, release, sh } from "../support/shell_agents.ts";
import { toolPath } from "../support/tools.ts";
import { type Answer, PROGRAM, until, type World } from "../support/world.ts";

const RELEASED = await toolPath("friday-dev-0.1.0");

/** What today's program answers in `world`, whichever program that world was made with. */
async function today(world: Pick<World, "repo" | "env">, args: string[], env = {}): Promise<Answer> {
  return JSON.parse(
    await runProgram(PROGRAM, [...args, "--json"], { cwd: world.repo, env: { ...world.env, ...env }, clearEnv: true }),
  );
}

/** Asserts that `now` has all that `before` had. It may have more. */
function assertKeeps(now: Answer, before: Answer, path: string): void {
  if (before === null || typeof before !== "object") return assert.equal(now, before, path);
  for (const key of Object.keys(before)) assertKeeps(now?.[key], before[key], `${path}.${key}`);
}

/** A copy of the program in `folder`, put there as npm does: the old files go, and the new ones come. */
function install(from: string, folder: string): string {
  if (existsSync(folder)) Deno.removeSync(folder, { recursive: true });
  cpSync(from, folder, { recursive: true });
  return join(folder, "friday-dev");
}

async function twoSteps(w: Awaited<ReturnType<typeof reviewWorld>>): Promise<Answer> {
  const first = await w.call("create_task", { title: "One", description: `$ ${HOLD}; touch one; echo Made one` });
  const second = await w.call("create_task", { title: "Two", description: "$ cp one two", depends_on: [first.id] });
  const plan = await w.call("run_plan", { task_ids: [first.id, second.id], agent: "sh" });
  const run = await w.call("get_run", { run_id: plan.steps[0].run_id });
  await held(run);
  return { ...plan, run };
}

/** Waits, without waking any friday-dev, for the plan's end. */
const planEnd = ({ home }: Pick<World, "home">) =>
  until(() => query(home, "SELECT status, error FROM plans WHERE ended_at IS NOT NULL")[0]);

Deno.test("the text of each released migration is frozen", () => {
  assert.equal(sha256(MIGRATIONS[0]!), "f5224f56d4e5c275f21da78e4cd27f493b109d60e58bee93a15fa3c581a40c03");
});

Deno.test("a home and an export that 0.1.0 wrote open whole, and their open work still merges", async () => {
  const agents = {
    ...SHELL_AGENT,
    one: sh("echo one > race$FRIDAY_DEV_TASK_ID"),
    two: sh("echo two > race$FRIDAY_DEV_TASK_ID"),
  };
  await using w = await reviewWorld({
    program: RELEASED,
    files: { "a": "1\n" },
    config: { agents, check: "test ! -e bad", checkRetries: 0 },
  });
  const open = await w.work("echo 1 > open; echo Opened");
  await w.succeed(await w.follow(open, "echo 2 >> open"));
  write(open.worktree, "by hand", "mine\n");
  const conflicted = await w.work("echo agent > a");
  await w.commit("a", "person\n");
  await w.refusal("merge_task", { task_id: conflicted.task_id });
  const merged = await w.work("touch merged");
  await w.call("merge_task", { task_id: merged.task_id });
  const race = async () => {
    const { id } = await w.call("create_task", { title: "Race" });
    return await Promise.all(
      (await w.call("race_agents", { task_id: id, agents: ["one", "two"] })).runs.map(w.succeed),
    );
  };
  const [[winner], [, rival]] = [await race(), await race()];
  await w.call("merge_task", { task_id: winner.task_id, run_id: winner.id });
  for (const script of ["touch landed", "touch bad"]) {
    await w.call("create_task", { title: "Step", description: `$ ${script}` });
  }
  await w.call("update_task", { task_id: 7, depends_on: [6], note: "A note", labels: ["ui"] });
  await w.json(["plan", "6", "--agent", "sh", "--wait"]);
  await w.cli(["plan", "7", "--agent", "sh", "--into", "friday/plan-1", "--wait"]);

  const reads = [
    ["task", "list"],
    ["runs"],
    ...[1, 2].map((id) => ["plan", "show", `${id}`]),
    ...[1, 2, 3, 4, 5, 6, 7].map((id) => ["task", "show", `${id}`]),
    ...[1, 2, 3, 6].flatMap((id) => [["logs", `${id}`], ["diff", `${id}`]]),
  ];
  const before = [];
  for (const args of reads) before.push(await w.json(args));
  write(w.root, "export.json", (await w.cli(["export"])).stdout);

  for (const [at, args] of reads.entries()) assertKeeps(await today(w, args), before[at], args.join(" "));
  assertStoreIsSound(w.home);
  assert.ok(existsSync(join(w.home, "friday.db.format-1.backup")));
  assert.match((await w.cli(["task", "list"])).stderr, /format 2, from a newer friday-dev/);
  assert.match(
    await w.refusal("run_agent", { task_id: 1, agent: "sh" }),
    /a newer friday-dev has upgraded the store\. Restart/,
  );

  const imported = { FRIDAY_DEV_HOME: join(w.root, "imported") };
  await today(w, ["import", join(w.root, "export.json")], imported);
  for (const [at, args] of reads.entries()) {
    if (args[0] !== "diff") assertKeeps(await today(w, args, imported), before[at], `imported ${args.join(" ")}`);
  }
  for (const env of [{}, imported]) {
    assert.equal((await today(w, ["diff", `${winner.task_id}`], env)).run_id, winner.id);
  }

  await today(w, ["merge", `${open.task_id}`]);
  assert.equal((await today(w, ["merge", `${merged.task_id}`])).already_merged, true);
  await today(w, ["merge", `${rival.task_id}`, "--run", `${rival.id}`]);
  await today(w, [
    "run",
    `${conflicted.task_id}`,
    "--agent",
    "sh",
    "--message",
    "Now:\n$ grep -q '^<<<' a && echo both > a",
    "--wait",
  ]);
  await today(w, ["merge", `${conflicted.task_id}`]);
  assert.deepEqual(["open", "by hand", "a", "race4", "race5"].map((name) => read(w.repo, name)), [
    "1\n2\n",
    "mine\n",
    "both\n",
    "one\n",
    "two\n",
  ]);
  await today(w, ["task", "update", "7", "--description", "$ rm bad; touch fixed"]);
  await today(w, ["plan", "7", "--agent", "sh", "--into", "friday/plan-1", "--wait"]);
  assert.equal(await w.git("diff", "--name-only", "main...friday/plan-1"), "fixed\nlanded");
  assert.deepEqual((await today(w, ["prune"])).kept, []);
});

Deno.test("runs and a plan that 0.1.0 has in hand lose nothing when its files are replaced and the store is upgraded", async () => {
  using folder = scratchFolder();
  const app = join(folder.path, "app");
  await using w = await reviewWorld({
    program: install(dirname(RELEASED), app),
    config: { maxConcurrentRuns: 3, check: "true" },
  });
  const [alone, unwanted] = [await w.start(`${HOLD}; touch alone; echo Done`), await w.start(`touch half; ${HOLD}`)];
  const plan = await twoSteps(w);
  const queued = await w.start("touch queued");
  await Promise.all([alone, unwanted].map(held));
  await w.client.close();

  install(APP, app);
  assert.deepEqual((await w.json(["runs", "--active"])).runs.map((run) => run.status), [
    "queued",
    "running",
    "running",
    "running",
  ]);
  const stopped = await w.json(["stop", `${unwanted.task_id}`]);
  assert.deepEqual([stopped.status, stopped.changed_files], ["stopped", 2]);
  for (const run of [alone, plan.run]) await release(run);
  assert.deepEqual(await planEnd(w), { status: "succeeded", error: null });
  assert.equal(await w.git("ls-tree", "--name-only", plan.branch), "README.md\none\ntwo");
  const step = await w.json(["status", `${plan.run.id}`]);
  assert.deepEqual([step.result, step.plan_id, step.merged_into], ["Made one", plan.id, plan.branch]);
  for (const { id, task_id } of [alone, queued]) {
    assert.equal((await w.json(["status", `${id}`, "--wait"])).check.passed, true);
    await w.json(["merge", `${task_id}`]);
  }
  assert.equal(await w.git("ls-files"), "README.md\nalone\nqueued");
});

Deno.test("a plan of 0.1.0 goes on when its next supervisor is the first to be of the new version", async () => {
  using folder = scratchFolder();
  const app = join(folder.path, "app");
  await using w = await reviewWorld({ program: install(dirname(RELEASED), app) });
  const plan = await twoSteps(w);
  await w.client.close();
  // `deno task install` leaves the old version's parts in place.
  cpSync(APP, app, { recursive: true });
  await release(plan.run);
  assert.deepEqual(await planEnd(w), { status: "succeeded", error: null });
  assert.deepEqual(query(w.home, "SELECT status FROM runs"), [{ status: "succeeded" }, { status: "succeeded" }]);
});

Deno.test("a plan outlasts a time in which the program's files are gone", async () => {
  using folder = scratchFolder();
  const app = join(folder.path, "app");
  await using w = await reviewWorld({ program: install(APP, app), config: { check: "true" } });
  const plan = await twoSteps(w);
  await w.client.close();
  Deno.removeSync(app, { recursive: true });
  await release(plan.run);
  await until(() => query(w.home, "SELECT 1 FROM runs WHERE task_id = 2 AND attempts > 1").length > 0);
  install(APP, app);
  assert.deepEqual(await planEnd(w), { status: "succeeded", error: null });
});

Deno.test("a process writes nothing to a store that a newer one has migrated, and a run's outcome waits for that one", async () => {
  await using w = await reviewWorld();
  const run = await w.start(`${HOLD}; touch a; echo Done`);
  await held(run);
  const database = join(w.home, "friday.db");
  const later = () => new Store(database, [...MIGRATIONS, "SELECT 1"]);
  later()[Symbol.dispose]();
  assert.match(await w.refusal("create_task", { title: "Late" }), /from a newer friday-dev.*restart this process/);
  await w.client.close();
  await release(run);
  await until(() => processesNaming(`${w.root}/`).length === 0);
  assert.deepEqual(query(w.home, "SELECT status FROM runs"), [{ status: "running" }]);

  // With the format set back, this version stands in for the newer one.
  query(w.home, `PRAGMA user_version = ${MIGRATIONS.length}`);
  const ended = await w.json(["status", `${run.id}`]);
  assert.deepEqual([ended.status, ended.result, ended.changed_files], ["succeeded", "Done", 1]);
});
