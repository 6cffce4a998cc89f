import { join } from "node:path";
import { ConfigSchema } from "../../src/config/schema.ts";
import { openConfinement } from "../../src/executor/confinement.ts";
import { confine } from "../../src/sandbox/confine.ts";
import type { Access, Confinement } from "../../src/sandbox/confinement.ts";
import { runCommand, shellCommand } from "../../src/system/command.ts";
import { makeFolder } from "../../src/system/files.ts";
import { openHome } from "../../src/system/home.ts";
import type { Spawn } from "../../src/system/process.ts";
import type { World } from "./world.ts";

type Changes = Partial<Confinement> & { env?: object; config?: object };

/** A `workspace-write` confinement in the world's own checkout, as `exec` has. */
export function confinementIn(
  world: World,
  { env = {}, config: written = {}, ...changes }: Changes = {},
): Confinement {
  const home = openHome(world.env);
  const config = ConfigSchema.parse(written);
  return {
    settings: {
      home,
      env: { ...world.env, ...env },
      config,
      repository: world.repo,
      trusted: false,
      notices: [],
      secrets: [],
    },
    autonomy: "workspace-write",
    worktree: world.repo,
    gitDir: join(world.repo, ".git"),
    temp: makeFolder(join(home.temp, "run")),
    cache: makeFolder(join(home.cache, "app")),
    marker: crypto.randomUUID(),
    ...changes,
  };
}

/** The confinement of a new task's worktree. */
export async function taskIn(world: World, name: string, changes: Changes = {}): Promise<Confinement> {
  const worktree = join(world.home, "worktrees", name);
  await world.git("worktree", "add", "-q", worktree);
  return confinementIn(world, { worktree, ...changes });
}

/** Like `confinementIn`, with a network as a run has. `blocked` fills with the hosts that it is refused. */
export function runIn(world: World, changes: Changes = {}) {
  const blocked: string[] = [];
  const explanations: string[] = [];
  const onBlockedHost = (host: string, explanation: string) => {
    blocked.push(host);
    explanations.push(explanation);
  };
  return Object.assign(openConfinement({ ...confinementIn(world, changes), onBlockedHost }), { blocked, explanations });
}

/** All that a process prints, on both outputs. */
export async function outputOf(spawn: Spawn): Promise<string> {
  const lines: string[] = [];
  await runCommand(spawn, { onStdout: (line) => lines.push(line), onStderr: (line) => lines.push(line) });
  return lines.join("\n");
}

export async function sh(script: string, confinement: Confinement, access?: Access): Promise<string> {
  return await outputOf(await confine(shellCommand(script), confinement, access));
}
