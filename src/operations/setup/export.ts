import * as z from "zod";
import { listProjects } from "../../store/projects.ts";
import { chooseProject } from "../choose_project.ts";
import * as field from "../fields.ts";
import { operation } from "../operation.ts";

export default operation({
  name: "export",
  title: "Export",
  description:
    "Print everything as JSON. That is projects, tasks, notes, history, runs, logs and plans, with known secrets masked. " +
    "Config and agents' conversations are left out, and branches stay in their repositories.",
  audience: "person",
  hints: { readOnly: true },
  input: z.object({
    project: field.path.optional().describe("Only this project, by name or path"),
    logs: z.boolean().default(true).describe("Leave out the runs' logs"),
  }),
  command: { words: "export", examples: ["export > backup.json", "export --project app --no-logs > app.json"] },
  async handler({ project, logs }, context) {
    const { app } = context;
    const { exportArchive } = await import("../../store/export.ts");
    const only = project === undefined ? undefined : await chooseProject(project, context);
    // Loading a project's settings tells the masker its secrets.
    for (const { path } of only ? [only] : listProjects(app.store)) app.settings(path);
    return exportArchive(app.store, app.home, { projectId: only?.id ?? null, logs });
  },
});
