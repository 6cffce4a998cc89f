import * as z from "zod";
import { recoverRuns } from "../../runs/recover.ts";
import { listPlans } from "../../store/plans.ts";
import { getProject } from "../../store/projects.ts";
import * as field from "../fields.ts";
import { operation } from "../operation.ts";

export default operation({
  name: "list_plans",
  title: "List plans",
  description: "List the latest plans, newest first.",
  audience: "client",
  hints: { readOnly: true },
  input: z.object({ project: field.name.optional().describe("A project's name. Default: all") }),
  command: { words: "plan list", examples: ["plan list"] },
  async handler({ project }, { app }) {
    await recoverRuns(app);
    return { plans: listPlans(app.store, project === undefined ? undefined : getProject(app.store, project).id) };
  },
});
