import { join } from "node:path";
import type { Home } from "../system/home.ts";
import { lockFile, type LockOptions } from "../system/lock.ts";

/** Whoever changes a workspace's branch or files holds this: a run, a merge, `prune`, or a request for one of them. */
export function lockWorkspace(home: Home, workspace: { id: number }, options: LockOptions): Promise<Disposable> {
  return lockFile(join(home.locks, "workspaces", String(workspace.id)), options);
}
