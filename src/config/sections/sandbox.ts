import * as z from "zod";
import { HOST_FORMS, parseHost } from "../hosts.ts";

const host = z.string().refine((entry) => parseHost(entry) !== undefined, `Write ${HOST_FORMS}.`);

export const SandboxSchema = z.strictObject({
  readable: z.array(z.string()).default([]).describe("Further paths that confined agents may read."),
  writable: z.array(z.string()).default([]).describe("Further paths that `workspace-write` agents may write."),
  env: z.array(z.string()).default([]).describe("Further variables that confined agents inherit."),
  network: z.enum(["limited", "open"]).default("limited")
    .describe(
      "`limited`: a run reaches only its model, its package sources and `allowHosts`. `open`: other hosts too.",
    ),
  allowHosts: z.array(host).default([])
    .describe("Further hosts that confined runs may reach: `name`, `*.suffix` or `host:port`, as in `localhost:5432`."),
});
