import listWorkers from "./list_workers.ts";

export const CLUSTER_OPERATIONS = [listWorkers] as const;
