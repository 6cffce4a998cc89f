import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { MIGRATIONS } from "../../src/store/migrations.ts";
import { Store } from "../../src/store/store.ts";
import { endProcessesOf } from "../../tests/support/processes.ts";
import { createWorld, until, type World } from "../../tests/support/world.ts";
import { remove, run } from "../shell.ts";
import { assertClear, assertStoreIsSound, assertTasksExist, query } from "./inspect.ts";
import { type Dice, dice, type Round } from "./round.ts";
import { callTool, greet, openWire } from "./wire.ts";

interface Scene {
  world: World;
  dice: Dice;
  database: string;
  /** The tasks that the program has acknowledged. */
  tasks: Map<number, string>;
}

/** Leaves only `room` bytes free in the folder, until disposal. */
function fill(folder: string, room: number): Disposable {
  const path = join(folder, "filler");
  assert.throws(() => Deno.writeFileSync(path, new Uint8Array(DISK_BYTES)), /No space left/);
  Deno.truncateSync(path, Math.max(0, Deno.statSync(path).size - room));
  return { [Symbol.dispose]: () => remove(path) };
}

async function assertRefused(world: World, args: string[], cause: RegExp): Promise<void> {
  const { code, stderr } = await world.cli(args);
  assert.equal(code, 1, `${args.join(" ")}: ${stderr}`);
  assert.match(stderr, cause);
  assertClear(stderr, args.join(" "));
}

const DISK_BYTES = 16 * 2 ** 20;
const FULL = /no space left|free some space/i;

async function fullDisk({ world, dice, tasks }: Scene): Promise<void> {
  const wire = openWire(world);
  await greet(wire);
  const create = async (): Promise<string | undefined> => {
    const description = "word ".repeat(dice.below(20_000));
    const { answer, refusal } = await callTool(wire, "create_task", { title: `Task ${tasks.size}`, description });
    if (answer) tasks.set(answer.id, answer.title);
    return refusal;
  };
  {
    using _filler = fill(world.home, dice.below(500_000));
    const refusal = await until(create);
    assert.match(refusal, FULL);
    assertClear(refusal, "create_task");
  }
  assert.equal(await create(), undefined, "The same server writes again once there is room");
}

async function fullDiskAtStart({ world }: Scene): Promise<void> {
  using _filler = fill(world.home, 0);
  await assertRefused(world, ["task", "create", "No room"], FULL);
}

/** An agent does some work and then fills the disk. Its run must end, and the work must reach a later run's commit. */
async function fullDiskInRun({ world }: Scene): Promise<void> {
  const script = "if [ -e big ]; then rm big; else echo kept > work; cat /dev/zero > big; seq 50000; exit 1; fi";
  world.writeConfig({ agents: { hog: { command: "sh", args: ["-c", script] } } });
  const mcp = await world.connect();
  let first: { id: number };
  {
    using _filler = fill(world.home, 2 * 2 ** 20);
    first = await mcp.call("run_agent", { task_id: 1, agent: "hog" });
    // Until there is room again, the run's end may have nowhere to be written.
    await mcp.finish(first.id).catch((error) => assert.match(error.message, FULL));
  }
  assert.match((await mcp.finish(first.id)).status, /failed|interrupted/);
  await mcp.call("get_logs", { run_id: first.id });
  const second = await mcp.finish((await mcp.call("run_agent", { task_id: 1, agent: "hog" })).id);
  assert.equal(second.status, "succeeded", JSON.stringify(second));
  assert.equal(await world.git("show", `${second.branch}:work`), "kept");
}

async function readOnlyHome({ world }: Scene): Promise<void> {
  await run("mount", ["--bind", "-o", "ro", world.home, world.home]);
  try {
    await assertRefused(world, ["task", "create", "Not written"], /read-only|cannot be written|writable/i);
  } finally {
    await run("umount", ["--lazy", world.home]);
  }
}

/** Damages the file, which the program must refuse and leave as it is for a recovery tool. */
function damaged(damage: (bytes: Uint8Array, dice: Dice) => Uint8Array): (scene: Scene) => Promise<void> {
  return async ({ world, dice, database }) => {
    const sound = Deno.readFileSync(database);
    const broken = damage(sound.slice(), dice);
    Deno.writeFileSync(database, broken);
    for (const args of [["task", "list"], ["task", "create", "Not written"]]) {
      await assertRefused(world, args, /damaged/i);
    }
    assert.ok(Buffer.compare(Deno.readFileSync(database), broken) === 0, "The damaged file was changed");
    Deno.writeFileSync(database, sound);
  };
}

/** Migrates as the next version will. This one must then refuse the store, and accept the backup. */
async function migration({ world, database }: Scene): Promise<void> {
  new Store(database, [...MIGRATIONS, "UPDATE tasks SET title = 'Migrated'"])[Symbol.dispose]();
  await assertRefused(world, ["task", "list"], /newer/);
  Deno.renameSync(`${database}.format-${MIGRATIONS.length}.backup`, database);
}

const FAULTS: Record<string, (scene: Scene) => Promise<void>> = {
  "a disk that fills up": fullDisk,
  "a disk that is full at the start": fullDiskAtStart,
  "a disk that an agent fills": fullDiskInRun,
  "a read-only home": readOnlyHome,
  "a damaged header": damaged((bytes, dice) => bytes.fill(dice.below(256), 0, 100)),
  "damaged pages": damaged((bytes) => bytes.fill(0xff, 4096)),
  "a store cut short": damaged((bytes, dice) => bytes.slice(0, 4096 + dice.below(bytes.length / 2))),
  "a migration": migration,
};

async function survive(fault: (scene: Scene) => Promise<void>, dice: Dice): Promise<void> {
  await using world = await createWorld();
  Deno.mkdirSync(world.home);
  await run("mount", ["-t", "tmpfs", "-o", `size=${DISK_BYTES},mode=700`, "tmpfs", world.home]);
  try {
    const { id, title } = await world.json(["task", "create", "Was there before"]);
    const tasks = new Map<number, string>([[id, title]]);
    query(world.home, "PRAGMA wal_checkpoint(TRUNCATE)");
    await fault({ world, dice, database: join(world.home, "friday.db"), tasks });
    await world.json(["task", "create", "Works again"]);
    assertStoreIsSound(world.home);
    assertTasksExist(world.home, tasks);
  } finally {
    endProcessesOf(world.root);
    await run("umount", ["--lazy", world.home]);
  }
}

export async function stress({ seed, short }: Round): Promise<string> {
  const repeats = short ? 1 : 10;
  const failures: Error[] = [];
  for (const [name, fault] of Object.entries(FAULTS)) {
    try {
      for (let repeat = 0; repeat < repeats; repeat++) await survive(fault, dice(`${seed} ${name} ${repeat}`));
    } catch (cause) {
      failures.push(new Error(name, { cause }));
    }
  }
  if (failures.length > 0) throw new AggregateError(failures);
  return `${Object.keys(FAULTS).length * repeats} faults gave clear errors and lost nothing`;
}
