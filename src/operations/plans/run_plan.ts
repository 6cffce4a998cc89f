import * as z from "zod";
import { viewPlan } from "../../plans/view.ts";
import { callerCheckout } from "../choose_project.ts";
import * as field from "../fields.ts";
import { operation } from "../operation.ts";

export default operation({
  name: "run_plan",
  title: "Run plan",
  description: "Run tasks in dependency order, merging each checked result into one branch. Follow with get_plan.",
  audience: "model",
  hints: { openWorld: true },
  input: z.object({
    task_ids: field.taskIds.min(1),
    agent: field.name,
    autonomy: field.autonomy,
    into: field.name.optional().describe("The branch to merge into. Default: a new one"),
    worker: field.worker,
    max_cost_usd: z.number().positive().optional(),
    max_tokens: z.int().positive().optional(),
  }),
  command: {
    words: "plan",
    positionals: ["task_ids"],
    examples: ["plan 12 13 14 --agent claude --wait", "plan 12 13 --agent codex --into main"],
  },
  async handler({ task_ids, max_cost_usd, max_tokens, ...input }, context) {
    const { app, confirm, answerLimit } = context;
    const checkout = await callerCheckout(task_ids[0] ?? 0, context);
    const { startPlan } = await import("../../plans/start_plan.ts");
    const budget = { costUsd: max_cost_usd, tokens: max_tokens };
    return viewPlan(app.store, await startPlan(app, { ...input, taskIds: task_ids, budget, confirm, checkout }), {
      answerLimit,
    });
  },
});
