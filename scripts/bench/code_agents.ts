import { dirname, join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import * as z from "zod";
import { parseInput } from "../../src/parse/mod.ts";
import { createWorld, PROGRAM, type World } from "../../tests/support/world.ts";
import { run } from "../shell.ts";
import { toolPath } from "../tools/install.ts";
import { median, race, type Row } from "./measure.ts";
import { bareDeno, runIn } from "./program.ts";

const MEGABYTE = 1_000_000;
const WANTED = '{"repository": "acme/app", "branch": "main"}';
const PROSE = "The quick brown fox jumps over the lazy dog. ";
const fill = (unit: string): string => unit.repeat(MEGABYTE / unit.length);
const CALLS = 2_000;

const PYTHON_REFERENCE = `
import statistics, sys, timeit
from dataclasses import dataclass
from friday_agent_sdk import parse_input

@dataclass
class Config:
    repository: str
    branch: str

prompt = sys.argv[1] * (${MEGABYTE} // len(sys.argv[1])) + sys.argv[2]
print(1000 * statistics.median(timeit.repeat(lambda: parse_input(prompt, Config), number=1, repeat=9)))
`;

export async function benchParser(): Promise<Row[]> {
  const reference = Number(await run(await toolPath("python3"), ["-c", PYTHON_REFERENCE, PROSE, WANTED]));
  const Config = z.object({ repository: z.string(), branch: z.string() });
  const rows: Row[] = [];
  for (const [kind, unit] of [["prose", PROSE], ["small objects", '{"id": 1} '], ["unclosed braces", "{"]] as const) {
    // Through bytes, as a prompt arrives: a joined string would be slower to read.
    const prompt = await new Blob([fill(unit), WANTED]).text();
    const [ours = NaN] = await race(21, () => parseInput(prompt, Config));
    const measure = `Parse 1 MB of ${kind}, against Python's friday-agent-sdk on prose`;
    rows.push({
      measure,
      ours,
      reference,
      ratio: ours / reference,
      target: "at most 0.2×",
      met: ours <= reference / 5,
    });
  }
  return rows;
}

function writeAgent({ root }: World, id: string, { fields = {}, body }: { fields?: object; body: string }): string {
  const file = join(root, id, "agent.ts");
  const declaration = JSON.stringify({ id, version: "1", description: id, ...fields });
  Deno.mkdirSync(dirname(file));
  Deno.writeTextFileSync(
    file,
    `import { agent, ok } from "friday-dev/sdk";\nexport default agent(${declaration}, async (_, ctx) => {${body}});`,
  );
  return file;
}

async function benchExec(world: World): Promise<Row> {
  const file = writeAgent(world, "trivial", { body: "return ok(1);" });
  const [ours = NaN, reference = NaN] = await race(
    21,
    () => runIn(world, PROGRAM, ["exec", file, "Go"]),
    bareDeno(world),
  );
  const measure = "`exec` of a trivial TypeScript agent, against bare Deno's start";
  return { measure, ours, reference, ratio: ours / reference, target: "under 8×", met: ours < 8 * reference };
}

async function benchToolCall(world: World): Promise<Row> {
  const server = { command: await toolPath("server-everything"), args: ["stdio"] };
  const env = {
    ...world.env,
    PATH: [dirname(await toolPath("node")), dirname(server.command), world.env.PATH].join(":"),
  };
  const file = writeAgent(world, "caller", {
    fields: { mcp: { everything: { transport: { type: "stdio", ...server } } } },
    body: `
      const samples = [];
      for (let call = 0; call < ${CALLS}; call++) {
        const start = performance.now();
        await ctx.tools.call("echo", { message: "hello" });
        samples.push(performance.now() - start);
      }
      return ok(samples);`,
  });
  const printed = await run(PROGRAM, ["exec", file, "Go"], { cwd: world.repo, env, clearEnv: true });
  const ours = median(JSON.parse(printed).data);

  const client = new Client({ name: "bench", version: "1" });
  await client.connect(new StdioClientTransport({ ...server, env, stderr: "ignore" }));
  const [reference = NaN] = await race(CALLS, () => client.callTool({ name: "echo", arguments: { message: "hello" } }))
    .finally(() => client.close());
  const measure = "`ctx.tools.call`, against a direct call of the same server";
  return { measure, ours, reference, ratio: ours / reference, target: "under 1 ms more", met: ours - reference < 1 };
}

/** Measures the prompt parser, `exec` and tool calls. The program must have been bundled. */
export async function benchCodeAgents(): Promise<Row[]> {
  await using world = await createWorld();
  return [...await benchParser(), await benchExec(world), await benchToolCall(world)];
}
