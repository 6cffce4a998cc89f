import { join } from "node:path";
import type { App } from "../app.ts";
import { removeCleanCheckout } from "../executor/clean_checkout.ts";
import { findCheckout, requireBranch } from "../git/checkout.ts";
import { unaccountedFiles } from "../git/ignored.ts";
import { nameFiles } from "../git/names.ts";
import { sweepPatches } from "../git/patch.ts";
import { branchTip } from "../git/repository.ts";
import { git } from "../git/run.ts";
import { unkeptFiles } from "../git/unkept.ts";
import { isWhole, removeWorktree, worktreeOn } from "../git/worktree.ts";
import { holdWorkspace } from "../lifecycle/idle.ts";
import { recover } from "../lifecycle/recover.ts";
import { recordWorkspace } from "../lifecycle/transitions/progress.ts";
import { messageOf } from "../model/errors.ts";
import type { Project } from "../model/project.ts";
import type { WorkspaceRecord } from "../model/workspace.ts";
import { stateFolder } from "../sandbox/state.ts";
import { activeJobs } from "../store/jobs.ts";
import { stateOfTask } from "../store/tasks.ts";
import { getWorkspace, workspacesOfProject } from "../store/workspaces.ts";
import { exists, recordedPath, removeAll, unlessMissing } from "../system/files.ts";
import { baseHas } from "../workspaces/branch.ts";
import { lockMerges } from "./journal.ts";

/** A task's branch and worktree, and what became of them. */
export interface Pruned {
  project: string;
  task_id: number;
  branch: string;
  worktree: string;
  bytes: number;
  reason: string;
  /** The ref that holds its commits, which never landed. */
  saved_as?: string;
}

export interface PruneOptions {
  dryRun: boolean;
  /** Whether ignored files that nothing makes again may go too. */
  discardIgnored: boolean;
  progress?(message: string): void;
}

type Verdict = { remove: boolean } & Pick<Pruned, "reason" | "saved_as">;

const keep = (reason: string): Verdict => ({ remove: false, reason });

function folderBytes(path: string): number {
  const found = unlessMissing(() => Deno.lstatSync(path));
  if (!found?.isDirectory) return found?.size ?? 0;
  const names = unlessMissing(() => [...Deno.readDirSync(path)]) ?? [];
  return names.reduce((sum, { name }) => sum + folderBytes(join(path, name)), 0);
}

/** Whether some other branch has all that `tip` adds. */
async function hasLanded(workspace: WorkspaceRecord, tip: string): Promise<boolean> {
  const { repository, landed } = workspace;
  if (landed?.head === tip) {
    // It may have been a plan's branch, merged and deleted since; or the branch may have been reset.
    const args = ["for-each-ref", "--format=%(refname)", "--contains", landed.commit, "refs/heads", "refs/remotes"];
    const holders = (await git(repository, args, { allow: "any" })).split("\n");
    // Other tasks' branches do not count: they may be pruned next.
    if (holders.some((ref) => ref !== "" && !/^refs\/heads\/friday\W\d/.test(ref))) return true;
  }
  return await baseHas(workspace, tip);
}

async function judgeBranch({ store }: App, workspace: WorkspaceRecord, tip: string | null): Promise<Verdict> {
  const state = stateOfTask(store, workspace.task_id);
  const finished = state === "done" || state === "cancelled";
  if (tip === null || tip === workspace.base_commit && workspace.landed === null) {
    return finished || state === "deleted" ? { remove: true, reason: "it holds no work" } : keep("its task is open");
  }
  if (await hasLanded(workspace, tip)) return { remove: true, reason: "merged" };
  if (!finished) return keep("its commits are not merged");
  const saved_as = `refs/friday-dev/pruned/${workspace.branch}-${tip.slice(0, 8)}`;
  return { remove: true, reason: `not merged, and its task is ${state}`, saved_as };
}

async function judge(
  app: App,
  workspace: WorkspaceRecord,
  { tip, discardIgnored }: PruneOptions & { tip: string | null },
): Promise<Verdict> {
  const { repository, branch, worktree } = workspace;
  const checkout = isWhole(worktree) ? await findCheckout(workspace) : null;
  const holder = await worktreeOn(repository, branch, app.home);
  if (holder && holder !== recordedPath(worktree) && exists(holder)) {
    return keep(`its branch is checked out in ${holder}`);
  }
  const verdict = await judgeBranch(app, workspace, tip);
  if (checkout === null) return verdict;
  // The files are looked at last, as close as can be to their removal.
  await requireBranch(checkout, branch);
  const edits = await unkeptFiles(checkout);
  if (edits.length > 0) return keep(`it has uncommitted work: ${nameFiles(edits)}`);
  const ignored = discardIgnored || !verdict.remove ? [] : await unaccountedFiles(checkout);
  return ignored.length > 0 ? keep(`it has the only copy of ignored files: ${nameFiles(ignored)}`) : verdict;
}

async function remove(
  { store, home }: App,
  workspace: WorkspaceRecord,
  { tip, saved_as }: { tip: string | null; saved_as?: string },
): Promise<void> {
  const { id, repository, branch, worktree, last_path, head } = workspace;
  await removeWorktree(workspace, home);
  for (const path of [worktree, last_path]) removeAll(stateFolder(home, path));
  if (tip === null) return;
  if (tip !== head) recordWorkspace(store, id, { head: tip });
  if (saved_as) await git(repository, ["update-ref", saved_as, tip]);
  await git(repository, ["update-ref", "-d", `refs/heads/${branch}`, tip]);
}

async function pruneWorkspace(app: App, id: number, options: PruneOptions): Promise<Verdict> {
  const requireFree = (): void => {
    const [job] = activeJobs(app.store, "workspace_id", id);
    if (job) throw new Error(`${job.kind === "run" ? `run ${job.id}` : "its merge"} is ${job.status}`);
  };
  using _held = await holdWorkspace(app, getWorkspace(app.store, id), { ...options, holder: "prune", requireFree });
  const workspace = getWorkspace(app.store, id);
  if (!options.dryRun) await removeCleanCheckout(app.home, workspace);
  const tip = await branchTip(workspace.repository, workspace.branch);
  const verdict = await judge(app, workspace, { ...options, tip });
  if (verdict.remove && !options.dryRun) await remove(app, workspace, { ...verdict, tip });
  return verdict;
}

/** Removes the worktrees and branches whose work is kept elsewhere, and says why each other one stays. */
export async function prune(
  app: App,
  projects: Project[],
  options: PruneOptions,
): Promise<{ removed: Pruned[]; kept: Pruned[] }> {
  const { store, home } = app;
  const report = { removed: [] as Pruned[], kept: [] as Pruned[] };
  await recover(app);
  sweepPatches(home);
  for (const { id: projectId, name: project, path } of projects) {
    // A merge that has the turn has settled the last one itself.
    (await lockMerges(home, path, { signal: AbortSignal.abort() }).catch(() => undefined))?.[Symbol.dispose]();
    const listed = await git(path, ["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"], { allow: "any" });
    const branches = new Set(listed.split("\n"));
    for (const { id, task_id, branch, worktree } of workspacesOfProject(store, projectId)) {
      if (!branches.has(branch) && !exists(worktree)) continue;
      const bytes = folderBytes(worktree) + folderBytes(stateFolder(home, worktree));
      const { remove, ...verdict } = await pruneWorkspace(app, id, options).catch((error) => keep(messageOf(error)));
      report[remove ? "removed" : "kept"].push({ project, task_id, branch, worktree, bytes, ...verdict });
    }
  }
  return report;
}
