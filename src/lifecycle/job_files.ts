/** The files that a job has in the home while it lasts. */
import { join } from "node:path";
import type { JobRecord } from "../model/lifecycle.ts";
import { activeNames } from "../store/jobs.ts";
import type { Store } from "../store/store.ts";
import type { Environment } from "../system/environment.ts";
import { readRecord, removeAll, replaceFile } from "../system/files.ts";
import type { Home } from "../system/home.ts";
import { entriesOf } from "../system/paths.ts";
import type { Ending } from "./transitions/end.ts";

type Named = Pick<JobRecord, "marker" | "plan_id">;

/** A job is alive while its supervisor holds this. */
export function lockPath(home: Home, { marker }: Named): string {
  return join(home.jobs, `${marker}.lock`);
}

/** All the jobs of a plan have one caller. */
export function environmentPath(home: Home, { marker, plan_id }: Named): string {
  return join(home.jobs, `${plan_id === null ? marker : `plan-${plan_id}`}.env`);
}

/** Keeps the caller's environment for a job that another process will start. */
export function saveEnvironment(home: Home, job: Named, env: Environment): void {
  replaceFile(environmentPath(home, job), JSON.stringify(env));
}

export function savedEnvironment(home: Home, job: Named): Environment | undefined {
  return JSON.parse(readRecord(environmentPath(home, job)) ?? "null") ?? undefined;
}

/** What a supervisor could not tell the store: how its job ended, or why it crashed. */
export type LastWord = { ending: Ending } | { crash: string };

const lastWordPath = (home: Home, { marker }: Named): string => join(home.jobs, `${marker}.end`);

export function leaveLastWord(home: Home, job: Named, word: LastWord): void {
  replaceFile(lastWordPath(home, job), JSON.stringify(word));
}

export function readLastWord(home: Home, job: Named): LastWord | null {
  return JSON.parse(readRecord(lastWordPath(home, job)) ?? "null");
}

export function forgetLastWord(home: Home, job: Named): void {
  removeAll(lastWordPath(home, job));
}

/** Removes the files of jobs and plans that have ended. Those of a new job are written under the same write lock. */
export function sweepJobFiles({ home, store }: { home: Home; store: Store }): void {
  store.transaction(() => {
    const active = activeNames(store);
    for (const path of entriesOf(home.jobs)) {
      if (!active.has(path.slice(home.jobs.length + 1).replace(/\..*/, ""))) removeAll(path);
    }
  });
}
