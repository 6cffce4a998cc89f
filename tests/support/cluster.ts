import assert from "node:assert/strict";
import { join } from "node:path";
import { exists } from "../../src/system/files.ts";
import { sh, wholeLog } from "./shell_agents.ts";
import { toolPath } from "./tools.ts";
import { type Answer, createWorld, until, type World } from "./world.ts";

/** Gathers what a process prints. */
function listen(child: Deno.ChildProcess): () => string {
  let printed = "";
  for (const stream of [child.stdout, child.stderr]) {
    void (async () => {
      for await (const text of stream.pipeThrough(new TextDecoderStream())) printed += text;
    })();
  }
  return () => printed;
}

/** A real NATS server on loopback, with its data in `folder`. The world that holds the folder ends it. */
export async function startNats(folder: string, settings = "") {
  const program = await toolPath("nats-server");
  const config = join(folder, "nats.conf");
  Deno.mkdirSync(folder, { recursive: true });
  Deno.writeTextFileSync(config, settings);
  let port = "-1";
  let child: Deno.ChildProcess;
  async function start() {
    const args = ["-js", "-c", config, "-a", "127.0.0.1", "-p", port, "-sd", join(folder, "data")];
    child = new Deno.Command(program, { args, stdout: "piped", stderr: "piped" }).spawn();
    const printed = listen(child);
    const listening = () => /client connections on [\d.]+:(\d+)\n/.exec(printed())?.[1];
    await until(() => listening() || /FTL|nats-server: /.test(printed()));
    port = listening() ?? assert.fail(printed());
  }
  async function stop() {
    child.kill("SIGINT");
    await child.status;
  }
  await start();
  return { port, url: `nats://127.0.0.1:${port}`, start, stop, data: join(folder, "data") };
}

interface ClusterOptions {
  /** The hub's config. */
  config?: Answer;
  /** The workers' agents, as shell scripts. */
  agents?: Record<string, string>;
  files?: Record<string, string>;
  env?: Record<string, string>;
  nats?: string;
}

/** A hub's machine with a NATS server. Each worker gets a machine of its own: another home, and no repository. */
export async function createCluster({ config = {}, agents = {}, nats: settings, ...rest }: ClusterOptions = {}) {
  const cleanup = new AsyncDisposableStack();
  const world = cleanup.use(await createWorld(rest));
  const nats = await startNats(join(world.root, "nats"), settings);
  world.writeConfig({ ...config, cluster: { url: nats.url, defaultWorker: "any", ...config.cluster } });
  let server = await world.serve();
  const call = (name: string, args?: object) => server.api(name, args);
  const profiles = Object.fromEntries(Object.entries(agents).map(([name, script]) => [name, sh(script)]));

  /** Starts a worker, on a new machine unless given one, and waits until it takes runs. */
  async function addWorker(
    name: string,
    options: { config?: Answer; slots?: number; env?: Record<string, string>; machine?: World } = {},
  ) {
    const { config = {}, slots = 1, env } = options;
    const machine = options.machine ?? cleanup.use(
      await createWorld({
        env,
        config: { agents: profiles, ...config, cluster: { url: nats.url, ...config.cluster } },
      }),
    );
    const process = machine.spawn(["worker", "--name", name, "--slots", String(slots)], { cwd: machine.root });
    const output = listen(process);
    let ended = false;
    void process.status.then(() => ended = true);
    await until(() => ended || output().includes("Agents ready"));
    if (ended) throw new Error(`The worker ended: ${output()}`);
    return { name, machine, process, output };
  }

  const lookAt = (run: Answer) => call("get_run", { run_id: run.id });
  const log = (run: Answer) => wholeLog({ call }, run.id);

  return {
    ...world,
    nats,
    call,
    addWorker,
    lookAt,
    log,
    hub: () => server,
    async killHub() {
      server.process.kill("SIGKILL");
      await server.process.status;
    },
    startHub: async () => void (server = await world.serve()),
    /** The run, once it has ended. */
    finish: (run: Answer) =>
      until(async () => {
        const now = await call("get_run", { run_id: run.id, wait_seconds: 5 });
        return now.ended_at !== null && now;
      }),
    /** Waits until the run says that it waits for what `pattern` matches. */
    waiting: (run: Answer, pattern: RegExp) => until(async () => pattern.test((await lookAt(run)).waiting_for ?? "")),
    /** What the agent printed. */
    printed: async (run: Answer) => (await log(run)).filter(({ type }) => type === "stdout").map(({ text }) => text),
    [Symbol.asyncDispose]: () => cleanup.disposeAsync(),
  };
}

/** Waits until an agent on `worker` has reached `HOLD`, and gives the means to let it go on. */
export async function heldOn({ name, machine }: { name: string; machine: World }) {
  const folder = join(machine.home, "workers", name, "worktrees");
  const marks = () => exists(folder) ? [...Deno.readDirSync(folder)].map((it) => join(folder, it.name, ".held")) : [];
  const mark = await until(() => marks().find(exists));
  return () => Deno.removeSync(mark);
}
