import { join } from "node:path";
import { beginMerge, keepOutOfCommits } from "../git/commit.ts";
import { nameFiles } from "../git/names.ts";
import { openWorktree } from "../git/worktree.ts";
import type { Job } from "../model/job.ts";
import type { Confinement } from "../sandbox/confinement.ts";
import { stateFolder } from "../sandbox/state.ts";
import { exists, makeFolder, unlessMissing } from "../system/files.ts";
import { runSetup } from "./check.ts";
import { openConfinement } from "./confinement.ts";
import { announce } from "./events.ts";
import type { Host } from "./host.ts";

/** Makes or reuses the job's worktree, and gives the confinement for its processes. */
export async function enterWorktree(job: Job, host: Host): Promise<Confinement & Disposable> {
  const { settings, signal } = host;
  const { workspace, autonomy, marker, copy } = job;
  const { created, gitDir, notices } = await openWorktree(workspace, { home: settings.home, copy, signal });
  if (created) unlessMissing(() => Deno.removeSync(setupRecord(job, host)));
  announce(host, `Working on ${workspace.branch} in ${workspace.worktree}`, ...notices);
  return openConfinement({ settings, autonomy, worktree: workspace.worktree, gitDir, marker });
}

function setupRecord({ workspace }: Job, { settings }: Host): string {
  return join(stateFolder(settings.home, workspace.worktree), "setup");
}

/** Runs `setup` unless it has already succeeded in this worktree, and merges the base in. Gives what to tell the agent. */
export async function prepareWorktree(job: Job, host: Host, confinement: Confinement): Promise<string | null> {
  const { setup, mergeFrom, workspace } = job;
  const record = setupRecord(job, host);
  if (setup !== null && !(exists(record) && Deno.readTextFileSync(record) === setup)) {
    await keepOutOfCommits(workspace, () => runSetup(setup, { ...host, confinement }));
    makeFolder(stateFolder(host.settings.home, workspace.worktree));
    Deno.writeTextFileSync(record, setup);
  }
  if (mergeFrom === null) return null;
  const conflicts = await beginMerge(workspace, mergeFrom);
  const merged = `The latest ${workspace.base_branch} has been merged into this worktree`;
  const news = conflicts.length === 0 ? `${merged}.` : `${merged}, with conflicts in: ${nameFiles(conflicts)}.`;
  announce(host, news);
  return conflicts.length === 0
    ? news
    : `${news} Edit those files to keep what both sides meant, and remove the markers.`;
}
