import { join } from "node:path";
import { isActive } from "../../src/model/run.ts";
import { type Answer, PROGRAM, type World } from "../../tests/support/world.ts";
import { run } from "../shell.ts";
import { type Server, startServer } from "./client.ts";

export function startProgram({ repo, env }: World): Promise<Server> {
  return startServer({ command: PROGRAM, args: ["--mcp"], cwd: repo, env });
}

/** Runs `command` in the world's repository and gives its output. */
export function runIn({ repo, env }: World, command: string, args: string[]): Promise<string> {
  return run(command, args, { cwd: repo, env, clearEnv: true });
}

/** An action that starts Deno on an empty file. */
export function bareDeno(world: World): () => Promise<string> {
  const empty = join(world.root, "empty.js");
  Deno.writeTextFileSync(empty, "");
  return () => runIn(world, Deno.execPath(), ["run", empty]);
}

/** Waits for the end of a run, which must succeed. */
export async function finish(server: Server, runId: number): Promise<Answer> {
  const run = await server.call("get_run", { run_id: runId, wait_seconds: 50 });
  if (isActive(run)) return finish(server, runId);
  if (run.status !== "succeeded") throw new Error(`Run ${runId} ${run.status}: ${run.error}`);
  return run;
}

/** Creates a task and starts `agent` on it. */
export async function launch(server: Server, agent: string): Promise<Answer> {
  const { id } = await server.call("create_task", { title: `Work for ${agent}` });
  return server.call("run_agent", { task_id: id, agent });
}
