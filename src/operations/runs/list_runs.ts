import * as z from "zod";
import { recover } from "../../lifecycle/recover.ts";
import { summariseRun } from "../../lifecycle/views.ts";
import { LIMITS } from "../../model/limits.ts";
import { listRuns } from "../../store/runs.ts";
import { chooseProject } from "../choose_project.ts";
import * as field from "../fields.ts";
import { operation } from "../operation.ts";

export default operation({
  name: "list_runs",
  title: "List runs",
  description: "List the latest runs, newest first.",
  audience: "client",
  hints: { readOnly: true },
  input: z.object({
    active: z.boolean().optional().describe("Only those queued or running"),
    project: field.projectFilter,
    limit: z.int().min(1).max(LIMITS.page).default(50),
  }),
  command: { words: "runs", examples: ["runs --active"] },
  async handler({ active, project, limit }, context) {
    const { app } = context;
    await recover(app);
    const projectId = project === undefined ? null : (await chooseProject(project, context)).id;
    const runs = listRuns(app.store, { active, projectId, limit });
    return { runs: runs.map(summariseRun) };
  },
});
