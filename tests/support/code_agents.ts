import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { ROOT } from "../../scripts/shell.ts";
import type { Answer, World } from "./world.ts";

export const EXAMPLES = join(ROOT, "examples");

/** A TypeScript agent whose handler is `body`, which starts on line 3. */
export function typescriptAgent(id: string, body: string, fields: object = {}): string {
  const declaration = JSON.stringify({ id, version: "1", description: `The ${id} agent`, ...fields });
  return `import { agent, err, HttpError, ok, parseInput, ToolCallError, z } from "friday-dev/sdk";
export default agent(${declaration}, async (prompt, ctx) => {\n${body}\n});\n`;
}

/** A Python agent whose handler is `body`, which starts on line 4. `top` is what comes before it. */
export function pythonAgent(id: string, body: string, { fields = "", top = "" } = {}): string {
  return `from friday_agent_sdk import *; from dataclasses import *${top}
@agent(id="${id}", version="1", description="The ${id} agent", ${fields})
def execute(prompt, ctx):\n${body.replace(/^/gm, "    ")}\n`;
}

export function writeFiles(folder: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    Deno.mkdirSync(dirname(join(folder, name)), { recursive: true });
    Deno.writeTextFileSync(join(folder, name), text, { mode: 0o755 });
  }
}

export function addAgents(world: World, files: Record<string, string>): void {
  writeFiles(join(world.home, "agents"), files);
}

/** What `exec` prints, with its progress as `log`. */
export async function exec(world: World, args: string[], start?: Parameters<World["cli"]>[1]): Promise<Answer> {
  const { code, stdout, stderr } = await world.cli(["exec", ...args], start);
  assert.notEqual(stdout, "", stderr);
  const answer = JSON.parse(stdout);
  assert.equal(code, answer.ok ? 0 : 1);
  return { ...answer, log: stderr };
}

/** The data of an `exec` that must succeed. */
export async function execData(...call: Parameters<typeof exec>): Promise<Answer> {
  const { ok, data, error, log } = await exec(...call);
  assert.ok(ok, `${error}\n${log}`);
  return data;
}

/** An environment in which bubblewrap fails, as it does on a kernel that forbids user namespaces. */
export function withoutSandbox(world: World): Record<string, string> {
  const bin = join(world.root, "no-sandbox");
  writeFiles(bin, { bwrap: "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1\n" });
  return { PATH: `${bin}:${world.env.PATH}` };
}
