import * as z from "zod";

export const ProfileSchema = z.strictObject({
  extends: z.string().optional().describe("The agent that this one is based on."),
  description: z.string().optional().describe("Shown in the list of agents."),
  model: z.string().optional().describe("The model to use."),
  command: z.string().min(1).optional().describe("The program. On its own, any program that reads a prompt on stdin."),
  args: z.array(z.string()).optional().describe("Extra arguments for the program."),
  env: z.record(z.string(), z.string()).optional().describe("Extra variables for the program."),
  fallback: z.string().optional().describe("The agent that takes over a rate-limited run."),
  config: z.record(z.string(), z.unknown()).optional().describe("What a code agent gets as `ctx.config`."),
});

export type Profile = z.output<typeof ProfileSchema>;
