import * as z from "zod";
import { LIMITS } from "../../model/limits.ts";
import { MERGE_METHODS, OVERRULES } from "../../model/merge.ts";
import { callerCheckout } from "../choose_project.ts";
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
    method: z.enum(MERGE_METHODS).optional().describe("Default: squash"),
    message: z.string().trim().max(60_000).optional().describe("Commit message"),
    into: field.name.optional().describe("Default: the branch it started from"),
    overrule: z.array(z.enum(OVERRULES)).max(3).optional().describe("Refusals to set aside. The person must confirm"),
  }),
  command: {
    words: "merge",
    positionals: ["task_id"],
    examples: ["merge 12", "merge 12 --method pull-request", "merge 12 --run 40", "merge 12 --overrule hooks"],
  },
  async handler({ message, method = "squash", overrule = [], ...input }, context) {
    const { app, signal, progress, confirm, answerLimit } = context;
    const { mergeTask } = await import("../../landing/merge_task.ts");
    const checkout = (): Promise<string> => callerCheckout(input.task_id, context);
    const request = { ...input, method, overrule, message: message || undefined, checkout, progress, confirm };
    // A client whose answers are bounded also gives up after a minute.
    return await mergeTask(app, request, {
      signal,
      seconds: answerLimit === undefined ? Infinity : LIMITS.waitSeconds,
    });
  },
});
