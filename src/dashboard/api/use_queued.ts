import { LIMITS } from "../../model/limits.ts";
import { ofProject, useQuery } from "./use_query.ts";

/** The tasks that have a run queued and none running. Cards themselves call both "running". */
export function useQueuedTasks(project: string): Set<number> {
  const runs = useQuery("list_runs", { project, active: true, limit: LIMITS.page }, ofProject(project)).data?.runs;
  const tasks = (wanted: string): Set<number> =>
    new Set(runs?.filter(({ status }) => status === wanted).map(({ task_id }) => task_id));
  return tasks("queued").difference(tasks("running"));
}
