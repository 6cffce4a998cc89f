import * as z from "zod";
import * as field from "../fields.ts";
import { operation } from "../operation.ts";

export default operation({
  name: "merge_task",
  title: "Merge task",
  description: "Land a task's work on its base branch once the check passes there, or open a pull request.",
  audience: "model",
  hints: { destructive: true, idempotent: true, openWorld: true },
  input: z.object({
    task_id: field.id,
    run_id: field.id.optional().describe("After a race: the winner"),
    method: z.enum(["squash", "merge", "pull-request"]).optional().describe("Default: squash"),
    message: z.string().trim().max(60_000).optional().describe("Commit message"),
    into: field.name.optional().describe("Default: the branch it started from"),
  }),
  command: {
    words: "merge",
    positionals: ["task_id"],
    examples: ["merge 12", "merge 12 --method pull-request", "merge 12 --run 40"],
  },
  async handler({ message, ...input }, { app, signal, progress, answerLimit }) {
    const { mergeTask, mergeTaskInTime } = await import("../../landing/request.ts");
    const request = { ...input, message: message || undefined, signal, progress };
    return await (answerLimit === undefined ? mergeTask : mergeTaskInTime)(app, request);
  },
});
