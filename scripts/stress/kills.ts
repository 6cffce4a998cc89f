import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { signalProcess } from "../../src/system/process.ts";
import { processesNaming } from "../../tests/support/processes.ts";
import { type Connection, createWorld, until, type World } from "../../tests/support/world.ts";
import { filesUnder } from "../shell.ts";
import { assertStoreIsSound, assertTasksExist, query } from "./inspect.ts";
import { type Dice, dice, type Round } from "./round.ts";
import { callTool, greet, openWire, ServerEnded } from "./wire.ts";

/** Writes a file named after the task, so that every task's work can be found on main and none conflicts. */
const WRITER = 'name=$(grep -o "work-[0-9]*" | head -n 1); seq 200; echo "$name" > "$name"';

interface Trial {
  world: World;
  /** A server that is never killed. */
  mcp: Connection;
  dice: Dice;
  /** What the program has acknowledged. */
  tasks: Map<number, string>;
  notes: string[];
  runs: number[];
  merged: string[];
}

/** When a kill came: before any work was seen, during the work, or after it. */
type Moment = "early" | "during" | "late";

/** Starts some work and kills it after `delayMs`. */
type Victim = (trial: Trial, delayMs: number) => Promise<Moment>;

/** How each moment changes the range of the delays, so that kills fall all over the work on a machine of any speed. */
const ADJUSTMENT: Record<Moment, number> = { early: 1.3, during: 1.05, late: 0.75 };

/** Kills a process alone, as a crash does, or with its group, as an editor or a service manager may. */
function kill(pid: number, dice: Dice): void {
  signalProcess(dice.pick([pid, -pid]), "SIGKILL");
}

async function newTask({ mcp, tasks }: Trial): Promise<{ id: number; title: string }> {
  const task = await mcp.call("create_task", { title: `work-${tasks.size}` });
  tasks.set(task.id, task.title);
  return task;
}

/** Kills a server while it starts, writes, or starts a run. */
const killServer: Victim = async ({ world, dice, tasks, notes, runs }, delayMs) => {
  const wire = openWire(world);
  const killed = sleep(delayMs).then(() => wire.child.kill("SIGKILL"));
  const [runAt, before] = [dice.below(20), tasks.size];
  const call = async (name: string, args: object): Promise<{ id: number; title: string }> => {
    const { answer, refusal } = await callTool(wire, name, args);
    return answer ?? assert.fail(refusal);
  };
  async function work(): Promise<void> {
    await greet(wire);
    for (let count = 0; count < 200; count++) {
      const { id, title } = await call("create_task", { title: `work-${tasks.size}` });
      tasks.set(id, title);
      await call("update_task", { task_id: id, note: `On ${id}` });
      notes.push(`On ${id}`);
      if (count === runAt) runs.push((await call("run_agent", { task_id: id, agent: "writer" })).id);
    }
  }
  const cut = await work().then(() => false, (error) => error instanceof ServerEnded || Promise.reject(error));
  await killed;
  return !cut ? "late" : tasks.size === before ? "early" : "during";
};

/** Kills a supervisor, then runs the task again, which must give the work as if nothing had happened. */
const killSupervisor: Victim = async (trial, delayMs) => {
  const { world, mcp } = trial;
  const task = await newTask(trial);
  const run = await mcp.call("run_agent", { task_id: task.id, agent: "writer" });
  await sleep(delayMs);
  const ours = processesNaming(`${world.root}/`);
  const supervisors = processesNaming(`__supervise\0${run.id}\0`).filter((pid) => ours.includes(pid));
  for (const pid of supervisors) kill(pid, trial.dice);
  let ended = await mcp.finish(run.id);
  if (ended.status === "interrupted") {
    ended = await mcp.finish((await mcp.call("run_agent", { task_id: task.id, agent: "writer" })).id);
  }
  assert.equal(ended.status, "succeeded", `After a kill at ${delayMs} ms: ${JSON.stringify(ended)}`);
  assert.equal(await world.git("diff", "--name-status", `main...${ended.branch}`), `A\t${task.title}`);
  return supervisors.length > 0 ? "during" : "late";
};

/** Kills a merge, then merges again, which must land the work once and leave the checkout clean. */
const killMerge: Victim = async (trial, delayMs) => {
  const { world, mcp, dice, merged } = trial;
  const task = await newTask(trial);
  await mcp.finish((await mcp.call("run_agent", { task_id: task.id, agent: "writer" })).id);
  const method = dice.pick(["squash", "merge"]);
  const child = world.spawn(["merge", String(task.id), "--method", method], {
    stdin: "null",
    stdout: "null",
    detached: true,
  });
  const victim = dice.pick(["caller", "supervisor", "both"]);
  const timer = setTimeout(() => {
    const ours = processesNaming(`${world.root}/`);
    const supervisors = processesNaming("\0merge\0").filter((pid) => ours.includes(pid) && pid !== child.pid);
    for (const pid of victim === "caller" ? [] : supervisors) kill(pid, dice);
    if (victim !== "supervisor" || supervisors.length === 0) kill(child.pid, dice);
  }, delayMs);
  const { code, signal, stderr } = await child.output();
  clearTimeout(timer);
  const said = new TextDecoder().decode(stderr);
  assert.ok(code === 0 || signal === "SIGKILL" || /supervisor/.test(said), said);

  const status = async (): Promise<string> => (await mcp.call("get_task", { task_id: task.id })).status;
  if (code !== 0 && await status() !== "done") await mcp.call("merge_task", { task_id: task.id, method });
  assert.equal(await status(), "done");
  assert.equal(await world.git("--no-optional-locks", "status", "--porcelain"), "", `After a kill at ${delayMs} ms`);
  merged.push(task.title);
  return code === 0 ? "late" : "during";
};

async function assertNothingIsLost({ world, mcp, tasks, notes, runs, merged }: Trial): Promise<void> {
  for (const id of runs) assert.equal((await mcp.finish(id)).status, "succeeded", `Acknowledged run ${id}`);
  const unfinished = "SELECT id FROM runs WHERE status IN ('queued', 'running')";
  for (const { id } of query(world.home, unfinished)) await mcp.finish(id);
  await mcp.client.close();
  await until(() => processesNaming(`${world.root}/`).length === 0);

  assertStoreIsSound(world.home);
  assertTasksExist(world.home, tasks);
  const stored = new Set(query(world.home, "SELECT text FROM notes").map(({ text }) => text));
  assert.deepEqual(notes.filter((note) => !stored.has(note)), [], "Acknowledged notes are lost");

  await world.git("fsck", "--strict");
  assert.deepEqual(
    filesUnder(join(world.repo, ".git")).filter((path) => /(\.lock|\/locked|\/MERGE_HEAD)$/.test(path)),
    [],
  );
  const landed = await world.git("log", "--first-parent", "--format=", "--name-only", "main", "--", "work-*");
  assert.deepEqual(landed.split("\n").filter(Boolean).reverse(), merged);
  assert.equal(Number(await world.git("rev-list", "--count", "--first-parent", "main")), merged.length + 1);
}

export async function stress({ seed, short }: Round): Promise<string> {
  await using world = await createWorld({ config: { agents: { writer: { command: "sh", args: ["-c", WRITER] } } } });
  const mcp = await world.connect();
  const trial: Trial = { world, mcp, dice: dice(seed), tasks: new Map(), notes: [], runs: [], merged: [] };
  await newTask(trial);
  const start = performance.now();
  await world.json(["task", "list"]);
  const windowMs = 3 * (performance.now() - start);
  const victims = [
    { name: "servers", kill: killServer, kills: 0, windowMs },
    { name: "supervisors", kill: killSupervisor, kills: 0, windowMs },
    { name: "merges", kill: killMerge, kills: 0, windowMs },
  ];
  const total = short ? 9 : 1_000;
  for (let kills = 0, turn = 0; kills < total; turn++) {
    assert.ok(turn < total * 10, "Too few kills meet a live process");
    const victim = victims[kills % victims.length] ?? assert.fail();
    const moment = await victim.kill(trial, trial.dice.below(victim.windowMs));
    victim.windowMs *= ADJUSTMENT[moment];
    if (moment === "late") continue;
    victim.kills++;
    kills++;
  }
  await assertNothingIsLost(trial);
  const writes = trial.tasks.size + trial.notes.length + trial.runs.length;
  const killed = victims.map(({ kills, name }) => `${kills} ${name}`).join(", ");
  return `killed ${killed}; all ${writes} acknowledged writes and ${trial.merged.length} merges are there`;
}
