import * as z from "zod";
import { findRepositoryFor } from "../choose_project.ts";
import * as field from "../fields.ts";
import { operation } from "../operation.ts";

export default operation({
  name: "list_agents",
  title: "List agents",
  description: "List the agents, each with whether it is ready to run, and if not, why.",
  audience: "model",
  hints: { readOnly: true },
  input: z.object({ project: field.project }),
  command: { words: "agent list", examples: ["agent list"] },
  async handler({ project }, context) {
    const { describeAgents } = await import("../../lifecycle/readiness.ts");
    const settings = context.app.settings(await findRepositoryFor(project, context));
    return { ...await describeAgents(settings), max_autonomy: settings.config.maxAutonomy, notices: settings.notices };
  },
});
