import { type AgentContext, z } from "../../sdk/mod.ts";
import { readTool, writeTools } from "./file_tools.ts";
import { searchTools } from "./search_tools.ts";
import { defineTool, type Tool } from "./tool.ts";

/** The host's `bash`, with fewer arguments and an answer in plain text. */
function shellTool(ctx: AgentContext): Tool {
  return defineTool({
    name: "bash",
    description: "Run a shell command in the working folder. Each call is a new shell with no input, " +
      "and what it leaves running is ended: start a server and use it in the same command.",
    input: z.object({
      command: z.string().min(1),
      timeout_seconds: z.coerce.number().int().min(1).max(600).default(120),
    }),
  }, async ({ command, timeout_seconds }) => {
    const { stdout, stderr, exit_code } = await ctx.tools.call("bash", {
      command,
      timeout_ms: timeout_seconds * 1_000,
    });
    return [stdout, stderr && `[stderr]\n${stderr}`, `[exit status ${exit_code}]`].filter(Boolean).join("\n");
  });
}

/** All that the model may do in this run: friday's own tools, then the host's. */
export async function gatherTools(ctx: AgentContext): Promise<Tool[]> {
  const { path, autonomy } = ctx.workspace;
  const own = [readTool(path), ...searchTools(path), ...(autonomy === "read-only" ? [] : writeTools(path))];
  const logged = own.map((tool): Tool => {
    return { ...tool, run: (input) => ctx.stream.tool(tool.name, input, () => tool.run(input)) };
  });
  const hosted = (await ctx.tools.list()).map((tool): Tool => {
    if (tool.name === "bash") return shellTool(ctx);
    return {
      ...tool,
      async run(input) {
        const answer = await ctx.tools.call(tool.name, { ...input as object });
        return typeof answer.text === "string" && Object.keys(answer).length === 1
          ? answer.text
          : JSON.stringify(answer);
      },
    };
  });
  return [...logged, ...hosted];
}
