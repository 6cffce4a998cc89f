import type * as z from "zod";
import { CLUSTER_OPERATIONS } from "./cluster/mod.ts";
import { CODE_OPERATIONS } from "./code/mod.ts";
import type { Operation } from "./operation.ts";
import { PLAN_OPERATIONS } from "./plans/mod.ts";
import { PROJECT_OPERATIONS } from "./projects/mod.ts";
import { REVIEW_OPERATIONS } from "./review/mod.ts";
import { RUN_OPERATIONS } from "./runs/mod.ts";
import { SETUP_OPERATIONS } from "./setup/mod.ts";
import { TASK_OPERATIONS } from "./tasks/mod.ts";

const OPERATIONS = [
  ...TASK_OPERATIONS,
  ...RUN_OPERATIONS,
  ...REVIEW_OPERATIONS,
  ...PLAN_OPERATIONS,
  ...PROJECT_OPERATIONS,
  ...CODE_OPERATIONS,
  ...CLUSTER_OPERATIONS,
  ...SETUP_OPERATIONS,
] as const;

/** Everything that friday-dev can be asked to do. Tools, routes, commands and the reference are loops over it. */
export const CATALOG: readonly Operation[] = OPERATIONS;

/** Each operation's input and output by its name, for typed clients. */
export type Api = {
  [Entry in typeof OPERATIONS[number] as Entry["name"]]: {
    input: z.input<Entry["input"]>;
    output: Awaited<ReturnType<Entry["handler"]>>;
  };
};

export function findOperation(name: string): Operation | undefined {
  return CATALOG.find((operation) => operation.name === name);
}
