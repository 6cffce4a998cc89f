import { dirname, join } from "node:path";
import { PRIVATE_ADDRESS } from "../../tests/support/decoy_network.ts";
import { makeRegistry } from "../../tests/support/registry.ts";
import { sh } from "../../tests/support/shell_agents.ts";
import { createWorld, type World } from "../../tests/support/world.ts";
import { ROOT, run, scratchFolder } from "../shell.ts";
import { toolPath } from "../tools/install.ts";
import type { Server } from "./client.ts";
import { compare, type Row, sample } from "./measure.ts";
import { finish, startProgram } from "./program.ts";

const PACKAGES = Array.from({ length: 150 }, (_, index) => `dep${index}`);
const PACKAGE_BYTES = 200_000;

/** An agent that prints how many milliseconds `script` takes. */
const timed = (script: string): object =>
  sh(`began=$(date +%s%N); ${script} >&2 || exit; echo $((($(date +%s%N) - began) / 1000000))`);

/** The first confined process of a new supervisor, with a network and with none. */
async function benchStart(world: World): Promise<Row> {
  const first = (network: string) => async (): Promise<number> =>
    Number(
      await run(Deno.execPath(), ["run", "-A", join(ROOT, "scripts/bench/first_process.ts"), world.root, network]),
    );
  const [proxied = NaN, bare = NaN] = await sample(21, first("proxy"), first("none"));
  return compare("What its network adds to a run's start, against 30 ms", {
    ours: proxied - bare,
    reference: 30,
    most: 1,
  });
}

/** The figure that `agent` prints in the sandbox, against the same with no sandbox and no proxy. */
async function againstDirect(
  server: Server,
  agent: string,
  rounds: number,
): Promise<{ ours: number; reference: number }> {
  const at = (autonomy: string) => async (): Promise<number> => {
    const { id: task_id } = await server.call("create_task", { title: "Fetch" });
    return Number((await finish(server, (await server.call("run_agent", { task_id, agent, autonomy })).id)).result);
  };
  const [ours = NaN, reference = NaN] = await sample(rounds, at("workspace-write"), at("skip-permissions-unsafe"));
  return { ours, reference };
}

/** Measures what a run's own network and its proxy cost. The registry is on this machine, which is the worst case. */
export async function benchNetwork(): Promise<Row[]> {
  using scratch = scratchFolder();
  const { serve, certificate } = await makeRegistry(scratch.path, { names: PACKAGES, bytes: PACKAGE_BYTES });
  using mirror = await serve("mirror.test", PRIVATE_ADDRESS);
  const agents = {
    install: timed(`mkdir $TMPDIR/app; cd $TMPDIR/app; npm install --no-audit --cache ../cache ${PACKAGES.join(" ")}`),
    request: timed(`curl -sSf --cacert ${certificate} ${mirror.origin}/dep0`),
  };
  await using world = await createWorld({ config: { agents, maxAutonomy: "skip-permissions-unsafe" } });
  Object.assign(world.env, {
    PATH: `${dirname(await toolPath("node"))}:${world.env.PATH}`,
    NPM_CONFIG_REGISTRY: mirror.origin,
    NODE_EXTRA_CA_CERTS: certificate,
  });
  await using server = await startProgram(world);
  return [
    await benchStart(world),
    compare(
      "A run's first request, which loads the proxy, against a direct one",
      await againstDirect(server, "request", 11),
    ),
    compare("`npm install` of 150 packages (30 MB unpacked), against no sandbox", {
      ...await againstDirect(server, "install", 9),
      most: 1.1,
    }),
  ];
}
