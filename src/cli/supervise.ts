import { openApp } from "../app.ts";
import { performMerge } from "../landing/perform_merge.ts";
import { performRun } from "../lifecycle/perform_run.ts";
import { supervise } from "../lifecycle/supervisor.ts";

/** `__supervise ID KIND`. All that a job needs after its agent is loaded now, since an upgrade may remove the files. */
export async function superviseCommand([id, kind]: string[]): Promise<number> {
  const job = id === undefined ? null : { id: Number(id), kind: kind === "merge" ? "merge" : "run" } as const;
  await supervise(openApp(Deno.env.toObject()), job, { run: performRun, merge: performMerge });
  return 0;
}
