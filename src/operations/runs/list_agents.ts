import * as z from "zod";
import type { Agent } from "../../agents/agent.ts";
import { DEFAULT_AUTONOMY } from "../../model/autonomy.ts";
import { messageOf } from "../../model/errors.ts";
import { findRepositoryFor } from "../choose_project.ts";
import * as field from "../fields.ts";
import { operation } from "../operation.ts";

export interface AgentEntry {
  name: string;
  kind?: Agent["kind"];
  description?: string;
  ready: boolean;
  /** Why it is not ready, with the remedy. */
  problem?: string;
}

export default operation({
  name: "list_agents",
  title: "List agents",
  description: "List the agents, each with whether it is ready to run, and if not, why.",
  audience: "model",
  hints: { readOnly: true },
  input: z.object({ project: field.project }),
  command: { words: "agent list", examples: ["agent list"] },
  async handler({ project }, context) {
    const { listAgents, resolveAgent } = await import("../../agents/registry.ts");
    const { agentProblem } = await import("../../runs/admit.ts");
    const settings = context.app.settings(await findRepositoryFor(project, context));
    const { names, problems } = await listAgents(settings);
    const agents = await Promise.all(names.map(async (name): Promise<AgentEntry> => {
      try {
        const agent = await resolveAgent(settings, name);
        const problem = await agentProblem(settings, agent, DEFAULT_AUTONOMY);
        return { name, kind: agent.kind, description: agent.description, ready: !problem, ...problem && { problem } };
      } catch (error) {
        return { name, ready: false, problem: messageOf(error) };
      }
    }));
    return { agents, problems, max_autonomy: settings.config.maxAutonomy, notices: settings.notices };
  },
});
