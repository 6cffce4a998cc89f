import * as z from "zod";
import { operation } from "../operation.ts";

export default operation({
  name: "list_workers",
  title: "List workers",
  description: "List the cluster's workers, each with its load and the agents that are ready there.",
  audience: "client",
  hints: { readOnly: true },
  input: z.object({}),
  command: { words: "workers", examples: ["workers"] },
  handler: async (_, { app }) => await (await import("../../cluster/status.ts")).describeCluster(app),
});
