import { join } from "node:path";
import * as z from "zod";
import { AgentId } from "../../agents/code/agent_id.ts";
import { PROJECT_FOLDER } from "../../config/trust.ts";
import { FridayError } from "../../model/errors.ts";
import { operation } from "../operation.ts";

export default operation({
  name: "new_agent",
  title: "Write a new code agent",
  description: "Write a working agent in TypeScript or Python, with the SDK's types beside it for your editor.",
  audience: "person",
  input: z.object({
    name: AgentId.describe("The agent's id"),
    python: z.boolean().optional().describe("Write it in Python"),
    in_project: z.boolean().optional().describe("Put it in this repository's .friday-dev/agents, not in your home's"),
  }),
  command: { words: "agent new", positionals: ["name"], examples: ["agent new greet", "agent new greet --python"] },
  async handler({ name: id, python = false, in_project }, { app, cwd }) {
    const { scaffold } = await import("../../agents/code/scaffold.ts");
    const { listAgents } = await import("../../agents/registry.ts");
    const repository = in_project ? await (await import("../../git/repository.ts")).findRepository(cwd) : null;
    const { names } = await listAgents(app.settings(repository));
    if (names.includes(id)) {
      throw new FridayError("conflict", `There is already an agent named ${id}. Choose another name.`);
    }
    const file = scaffold(repository === null ? app.home.agents : join(repository, PROJECT_FOLDER, "agents"), {
      id,
      python,
    });
    return { id, file, next: `${in_project ? "friday-dev trust && " : ""}friday-dev exec ${id} '{"name": "Ada"}'` };
  },
});
