import { join } from "node:path";
import type { App } from "../app.ts";
import { findCheckout, requireBranch } from "../git/checkout.ts";
import { absorbs } from "../git/merge_tree.ts";
import { nameFiles } from "../git/names.ts";
import { sweepPatches } from "../git/patch.ts";
import { branchTip } from "../git/repository.ts";
import { git } from "../git/run.ts";
import { unkeptFiles } from "../git/unkept.ts";
import { isWhole, lockRepository, removeWorktree, worktreeOn } from "../git/worktree.ts";
import { recoverRuns } from "../lifecycle/recover.ts";
import { messageOf } from "../model/errors.ts";
import type { Project } from "../model/project.ts";
import { isActive, type Run, type Workspace } from "../model/run.ts";
import { runsOnBranch } from "../review/range.ts";
import { stateFolder } from "../sandbox/state.ts";
import { selectRuns, workspaceOf } from "../store/runs.ts";
import { exists, recordedPath, removeAll, unlessMissing } from "../system/files.ts";
import { lockMerges } from "./journal.ts";
import { removeTrial } from "./trial.ts";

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

type Verdict = { remove: boolean } & Pick<Pruned, "reason" | "saved_as">;

function folderBytes(path: string): number {
  const found = unlessMissing(() => Deno.lstatSync(path));
  if (!found?.isDirectory) return found?.size ?? 0;
  const names = unlessMissing(() => [...Deno.readDirSync(path)]) ?? [];
  return names.reduce((sum, { name }) => sum + folderBytes(join(path, name)), 0);
}

/** Whether the base branch has all that `tip` adds. */
async function hasLanded({ repository, base_branch, base_commit }: Workspace, run: Run, tip: string): Promise<boolean> {
  const target = base_branch === null ? null : await branchTip(repository, base_branch);
  if (run.merged_commit !== null && run.commit === tip) {
    // The base may have been a plan's branch, merged and deleted since; or it may have been reset.
    const holders = ["for-each-ref", "--count=1", "--contains", run.merged_commit, "refs/heads", "refs/remotes"];
    if (await git(repository, holders, { allow: "any" }) !== "") return true;
  }
  return target !== null && await absorbs(repository, { start: base_commit, head: tip, target });
}

async function judge(app: App, run: Run, tip: string | null): Promise<Verdict> {
  const workspace = workspaceOf(app.store, run);
  const keep = (reason: string): Verdict => ({ remove: false, reason });
  const active = runsOnBranch(app.store, run).find(isActive);
  if (active) return keep(`run ${active.id} is ${active.status}`);
  const holder = await worktreeOn(workspace.repository, run.branch, app.home);
  if (holder && holder !== recordedPath(run.worktree)) return keep(`its branch is checked out in ${holder}`);
  const checkout = isWhole(run.worktree) ? await findCheckout(workspace) : null;
  if (checkout !== null) {
    await requireBranch(checkout, run.branch);
    const files = await unkeptFiles(checkout);
    if (files.length > 0) return keep(`it has uncommitted work: ${nameFiles(files)}`);
  }

  const [state] = app.store.column<string>(
    "SELECT iif(deleted_at IS NULL, status, 'deleted') FROM tasks WHERE id = ?",
    run.task_id,
  );
  const finished = state === "done" || state === "cancelled";
  if (tip === null || tip === run.base_commit) {
    return finished || state === "deleted" ? { remove: true, reason: "it holds no work" } : keep("its task is open");
  }
  if (await hasLanded(workspace, run, tip)) return { remove: true, reason: "merged" };
  if (!finished) return keep("its commits are not merged");
  const saved_as = `refs/friday-dev/pruned/${run.branch}-${tip.slice(0, 8)}`;
  return { remove: true, reason: `not merged, and its task is ${state}`, saved_as };
}

async function pruneBranch(app: App, run: Run, project: Project, dryRun: boolean): Promise<[boolean, Pruned] | null> {
  const { path: repository } = project;
  const { task_id, branch, worktree } = run;
  using _lock = await lockRepository(repository, { home: app.home, what: "prune" });
  const tip = await branchTip(repository, branch);
  if (tip === null && !exists(worktree)) return null;
  const item = { project: project.name, task_id, branch, worktree, bytes: 0 };
  try {
    item.bytes = folderBytes(worktree) + folderBytes(stateFolder(app.home, worktree));
    const { remove, ...verdict } = await judge(app, run, tip);
    if (remove && !dryRun) {
      if (tip !== null && verdict.saved_as) await git(repository, ["update-ref", verdict.saved_as, tip]);
      await removeWorktree({ repository, worktree }, app.home);
      removeAll(stateFolder(app.home, worktree));
      if (tip !== null) await git(repository, ["update-ref", "-d", `refs/heads/${branch}`, tip]);
    }
    return [remove, { ...item, ...verdict }];
  } catch (error) {
    return [false, { ...item, reason: messageOf(error) }];
  }
}

/** Removes the worktrees and branches whose work is kept elsewhere, and says why each other one stays. */
export async function prune(
  app: App,
  projects: Project[],
  dryRun: boolean,
): Promise<{ removed: Pruned[]; kept: Pruned[] }> {
  const report = { removed: [] as Pruned[], kept: [] as Pruned[] };
  await recoverRuns(app);
  sweepPatches(app.home);
  for (const project of projects) {
    using _lock = await lockMerges(app, project.path);
    if (!dryRun && exists(join(project.path, ".git"))) await removeTrial(app.home, project.path);
    const latest =
      `SELECT max(runs.id) FROM runs JOIN tasks ON tasks.id = task_id WHERE project_id = ? GROUP BY branch`;
    for (const run of selectRuns(app.store, `WHERE id IN (${latest}) ORDER BY id`, project.id)) {
      const [removed, item] = await pruneBranch(app, run, project, dryRun) ?? [];
      if (item) report[removed ? "removed" : "kept"].push(item);
    }
  }
  return report;
}
