import type { CallToolResult, Tool } from "@modelcontextprotocol/sdk/types";

export type Arguments = Record<string, unknown>;

/** Something that offers tools: an MCP server, or friday-dev itself. */
export interface ToolSource {
  name: string;
  tools: Tool[];
  call(tool: string, args: Arguments, signal: AbortSignal): Promise<CallToolResult>;
}

/** A result as text, with a word in place of each image, sound or file. */
export function resultText({ content, structuredContent }: CallToolResult): string {
  if (content.length === 0 && structuredContent) return JSON.stringify(structuredContent);
  return content.map((part) => {
    if (part.type === "text") return part.text;
    if (part.type === "resource_link") return `[resource ${part.uri}]`;
    if (part.type !== "resource") return `[${part.type} ${part.mimeType}]`;
    return "text" in part.resource ? part.resource.text : `[resource ${part.resource.uri}]`;
  }).join("\n");
}
