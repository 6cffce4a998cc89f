import * as z from "zod";

export const ClusterSchema = z.strictObject({
  url: z.string().optional().describe("The NATS server that joins the hub and its workers."),
  defaultWorker: z.string().optional().describe("Where runs go when `worker` is left out: `any`, or a name."),
});
