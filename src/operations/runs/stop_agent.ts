import * as z from "zod";
import { type RunView, viewRun } from "../../lifecycle/views.ts";
import { FridayError } from "../../model/errors.ts";
import { type PlanView, viewPlan } from "../../plans/view.ts";
import { getPlan } from "../../store/plans.ts";
import { activeRuns, chooseRun, getRun } from "../../store/runs.ts";
import * as field from "../fields.ts";
import { operation } from "../operation.ts";

export default operation({
  name: "stop_agent",
  title: "Stop agent",
  description: "Stop one run, all runs of a task, or a plan. The work so far is kept on the branch.",
  audience: "model",
  hints: { idempotent: true },
  input: z.object({ run_id: field.id.optional(), task_id: field.id.optional(), plan_id: field.id.optional() }),
  command: { words: "stop", positionals: ["task_id"], examples: ["stop 12", "stop --run 40", "stop --plan 3"] },
  async handler({ plan_id, ...target }, { app, answerLimit }): Promise<RunView | PlanView> {
    const { store } = app;
    if (plan_id !== undefined) {
      if (target.run_id ?? target.task_id) throw new FridayError("invalid", "Give plan_id alone, or leave it out.");
      await (await import("../../plans/stop_plan.ts")).stopPlan(app, plan_id);
      return viewPlan(store, getPlan(store, plan_id), { answerLimit });
    }
    const run = chooseRun(store, target);
    const runs = target.run_id === undefined ? activeRuns(store, run.task_id) : [run];
    await (await import("../../lifecycle/stop_run.ts")).stopRuns(app, runs.map(({ id }) => id));
    return viewRun(getRun(store, (runs.at(-1) ?? run).id), { answerLimit });
  },
});
