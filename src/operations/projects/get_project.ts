import * as z from "zod";
import { countTasks, projectLabels } from "../../store/projects.ts";
import { chooseProject } from "../choose_project.ts";
import * as field from "../fields.ts";
import { operation } from "../operation.ts";

export default operation({
  name: "get_project",
  title: "Get project",
  description: "Read a project, with its task counts, labels and check command.",
  audience: "model",
  hints: { readOnly: true },
  input: z.object({ project: field.project }),
  command: { words: "project show", positionals: ["project"], examples: ["project show app"] },
  async handler(input, context) {
    const { app } = context;
    const project = await chooseProject(input.project, context);
    const { config, notices } = app.settings(project.path);
    return {
      ...project,
      task_counts: countTasks(app.store, project),
      labels: projectLabels(app.store, project),
      base_branch: config.baseBranch ?? null,
      check: config.check ?? null,
      max_autonomy: config.maxAutonomy,
      notices,
    };
  },
});
