import { join } from "node:path";
import type { Confinement } from "../sandbox/confinement.ts";
import { folderName } from "../sandbox/state.ts";
import { makeFolder } from "../system/files.ts";
import type { Home } from "../system/home.ts";
import { killMarked } from "../system/process.ts";

export type Place =
  & Pick<Confinement, "settings" | "autonomy" | "worktree" | "gitDir" | "base" | "onBlockedHost">
  & { marker?: string };

export type OpenConfinement = Confinement & Disposable & AsyncDisposable;

/** Short, since programs make sockets in it and their paths are limited. */
function tempFolder(home: Home, marker: string): string {
  return join(home.temp, marker.slice(0, 13));
}

function removeTemp(home: Home, marker: string): void {
  try {
    Deno.removeSync(tempFolder(home, marker), { recursive: true });
  } catch {
    // It is gone, or the agent left something there that cannot be removed. Neither changes the run's outcome.
  }
}

/** Ends the processes and removes the temp folder that a crashed run left. */
export function clearRemains(home: Home, marker: string): void {
  killMarked(marker);
  removeTemp(home, marker);
}

/** Makes the folders that a run's processes share. Disposing of it removes the temp folder. */
export function openConfinement({ marker = crypto.randomUUID(), ...place }: Place): OpenConfinement {
  const { home, repository } = place.settings;
  return {
    ...place,
    marker,
    temp: makeFolder(tempFolder(home, marker)),
    cache: makeFolder(join(home.cache, "projects", folderName(repository ?? place.worktree))),
    [Symbol.dispose]: () => removeTemp(home, marker),
    [Symbol.asyncDispose]: () => Promise.resolve(removeTemp(home, marker)),
  };
}
