import { join } from "node:path";
import { exists } from "../../src/system/files.ts";
import { type Answer, type Connection, until } from "./world.ts";

/** A command agent that runs a shell script. */
export const sh = (script: string) => ({ command: "sh", args: ["-c", script] });

/** A piece of script that holds the agent until `release`. */
export const HOLD = "touch .held; while [ -e .held ]; do sleep 0.05; done";

/** Waits until the run's agent has reached `HOLD`. */
export const held = (run: Answer) => until(() => exists(join(run.worktree, ".held")));

export async function release(run: Answer) {
  await held(run);
  Deno.removeSync(join(run.worktree, ".held"));
}

/** Creates a task and starts `agent` on it. */
export async function start({ call }: Pick<Connection, "call">, agent: string, task: object = {}, run: object = {}) {
  const { id } = await call("create_task", { title: `Work for ${agent}`, ...task });
  return await call("run_agent", { task_id: id, agent, ...run });
}

/** Every event of a run that has ended. */
export async function wholeLog({ call }: Pick<Connection, "call">, run_id: number) {
  const events: Answer[] = [];
  let cursor;
  while (cursor !== null) {
    const page: Answer = await call("get_logs", { run_id, cursor });
    events.push(...page.events);
    cursor = page.next_cursor;
  }
  return events;
}
