import { join } from "node:path";
import { ConfigSchema } from "../../src/config/schema.ts";
import type { Confinement } from "../../src/sandbox/confinement.ts";
import { makeFolder } from "../../src/system/files.ts";
import { openHome } from "../../src/system/home.ts";
import type { World } from "./world.ts";

/** A `workspace-write` confinement in the world's own checkout, as `exec` has. */
export function confinementIn(
  world: World,
  { env = {}, ...changes }: Partial<Confinement> & { env?: object } = {},
): Confinement {
  const home = openHome(world.env);
  const config = ConfigSchema.parse({});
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
