import type { AgentContext, Schema } from "./context.ts";
import type { AgentResult } from "./result.ts";

/** How to reach an MCP server. `{{env.NAME}}` in any of its texts stands for a variable that the agent declares. */
export type McpTransport =
  | { type: "stdio"; command: string; args?: string[]; env?: Record<string, string> }
  | { type: "http" | "sse"; url: string; headers?: Record<string, string> };

export interface EnvironmentVariable {
  name: string;
  description?: string;
}

export interface AgentDeclaration {
  /** The name that it is run by: letters, digits, `.`, `_` and `-`. */
  id: string;
  version: string;
  description: string;
  displayName?: string;
  summary?: string;
  constraints?: string;
  examples?: string[];
  inputSchema?: Schema;
  outputSchema?: Schema;
  /** The variables that `ctx.env` takes from friday-dev's environment. A run does not start unless all required ones are set. */
  environment?: { required?: EnvironmentVariable[]; optional?: (EnvironmentVariable & { default?: string })[] };
  /** MCP servers by name. They start with the run, under its autonomy. */
  mcp?: Record<string, { transport: McpTransport; env?: Record<string, string> }>;
  /** The default model of `ctx.llm`. */
  llm?: { provider?: string; model?: string };
  /** Accepted, and without effect: `ctx.skills` is always empty. */
  useWorkspaceSkills?: boolean;
}

export type AgentHandler = (prompt: string, ctx: AgentContext) => AgentResult | Promise<AgentResult>;

export interface CodeAgent {
  declaration: AgentDeclaration;
  handler: AgentHandler;
}

/**
 * Declares an agent. Make it the default export of its file.
 *
 * ```ts
 * import { agent, ok } from "friday-dev/sdk";
 *
 * export default agent(
 *   { id: "count", version: "1.0.0", description: "Counts the characters in its prompt" },
 *   (prompt) => ok({ characters: prompt.length }),
 * );
 * ```
 */
export function agent(declaration: AgentDeclaration, handler: AgentHandler): CodeAgent {
  return { declaration, handler };
}
