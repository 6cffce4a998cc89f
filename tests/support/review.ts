import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { held, release } from "./shell_agents.ts";
import { type Answer, createWorld } from "./world.ts";

/** An agent that runs the lines of its prompt that begin with `$ `: the follow-up's, if there is one. */
const SCRIPT = String
  .raw`prompt=$(cat); script=$(printf '%s\n' "$prompt" | sed -n 's/^\$ //p' | tail -n 1); eval "$script"`;

export const SHELL_AGENT = { sh: { command: "sh", args: ["-c", SCRIPT] } };

export function write(folder: string, path: string, text: string, mode = 0o644): void {
  Deno.mkdirSync(dirname(join(folder, path)), { recursive: true });
  Deno.writeTextFileSync(join(folder, path), text, { mode });
}

export function read(folder: string, path: string): string {
  return Deno.readTextFileSync(join(folder, path));
}

/** A world with a connected client, whose agent `sh` does what a test tells it to. */
export async function reviewWorld(options: Parameters<typeof createWorld>[0] = {}) {
  const world = await createWorld(options);
  const configure = (config: object = {}) => world.writeConfig({ agents: SHELL_AGENT, ...config });
  configure(options.config);
  const mcp = await world.connect();

  /** Starts `script` on a new task. */
  async function start(script: string, title = "Change"): Promise<Answer> {
    const task = await mcp.call("create_task", { title, description: `$ ${script}` });
    return await mcp.call("run_agent", { task_id: task.id, agent: "sh" });
  }
  async function succeed(started: Answer): Promise<Answer> {
    const run = await mcp.finish(started.id);
    assert.equal(run.status, "succeeded", run.error);
    return run;
  }
  /** Runs `script` on a new task, to its successful end. */
  const work = async (script: string, title?: string) => await succeed(await start(script, title));
  const follow = ({ task_id }: Answer, script: string) =>
    mcp.call("run_agent", { task_id, agent: "sh", message: `Now:\n$ ${script}` });
  const status = async ({ task_id }: Answer) => (await mcp.call("get_task", { task_id })).status;

  /** Commits one file in the user's checkout. */
  async function commit(path: string, text: string): Promise<string> {
    write(world.repo, path, text);
    await world.git("add", "--", path);
    await world.git("commit", "--quiet", "--no-verify", `--message=Edit ${path}`);
    return await world.git("rev-parse", "HEAD");
  }
  return { ...world, ...mcp, configure, start, succeed, work, follow, status, commit };
}

/** The clean checkout in which the run's work is being checked, once a check that begins with `HOLD` has reached it. */
export async function heldCheck(run: Answer) {
  const checkout = { worktree: `${run.worktree}.check` };
  await held(checkout);
  return { release: () => release(checkout) };
}
