import * as z from "zod";
import { recover } from "../../lifecycle/recover.ts";
import { listPlans } from "../../store/plans.ts";
import { chooseProject } from "../choose_project.ts";
import * as field from "../fields.ts";
import { operation } from "../operation.ts";

export default operation({
  name: "list_plans",
  title: "List plans",
  description: "List the latest plans, newest first.",
  audience: "client",
  hints: { readOnly: true },
  input: z.object({ project: field.projectFilter }),
  command: { words: "plan list", examples: ["plan list"] },
  async handler({ project }, context) {
    const { app } = context;
    await recover(app);
    return {
      plans: listPlans(app.store, project === undefined ? undefined : (await chooseProject(project, context)).id),
    };
  },
});
