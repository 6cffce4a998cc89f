import * as z from "zod";
import { recoverRuns } from "../../lifecycle/recover.ts";
import { summariseRun } from "../../lifecycle/views.ts";
import { LIMITS } from "../../model/limits.ts";
import { selectRuns } from "../../store/runs.ts";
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
    await recoverRuns(app);
    const runs = selectRuns(
      app.store,
      `${active ? "INDEXED BY active_runs WHERE status IN ('queued', 'running') AND" : "WHERE"}
       (?1 IS NULL OR (SELECT project_id FROM tasks WHERE id = task_id) = ?1) ORDER BY id DESC LIMIT ?2`,
      project === undefined ? null : (await chooseProject(project, context)).id,
      limit,
    );
    return { runs: runs.map(summariseRun) };
  },
});
