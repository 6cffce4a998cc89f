import * as z from "zod";

export const SandboxSchema = z.strictObject({
  readable: z.array(z.string()).default([]).describe("Further paths that confined agents may read."),
  writable: z.array(z.string()).default([]).describe("Further paths that `workspace-write` agents may write."),
  env: z.array(z.string()).default([]).describe("Further variables that confined agents inherit."),
});
