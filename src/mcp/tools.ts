import type { CallToolResult } from "@modelcontextprotocol/sdk/types";
import { FridayError } from "../model/errors.ts";
import { clip } from "../model/text.ts";
import { CATALOG } from "../operations/catalog.ts";
import { invoke } from "../operations/invoke.ts";
import type { Context, Operation } from "../operations/operation.ts";

export const TOOL_OPERATIONS: Operation[] = CATALOG.filter((each) => each.audience === "model");

export function findTool(name: string): Operation {
  const tool = TOOL_OPERATIONS.find((each) => each.name === name);
  if (tool) return tool;
  const names = TOOL_OPERATIONS.map((each) => each.name).join(", ");
  throw new FridayError("invalid", `There is no tool "${clip(name, 200)}". The tools are ${names}.`);
}

export async function callTool(tool: Operation, args: unknown, context: Context): Promise<CallToolResult> {
  const answer = await invoke(tool, args, context) as Record<string, unknown>;
  return { content: [{ type: "text", text: JSON.stringify(answer) }], structuredContent: answer };
}
