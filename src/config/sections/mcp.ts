import * as z from "zod";
import { ServerSchema } from "./servers.ts";

export const McpSchema = z.strictObject({
  enabled: z.boolean().default(true).describe("Whether friday-dev serves MCP at all."),
  transport: z.enum(["stdio", "http", "sse"]).default("stdio").describe("What `--mcp` uses without `--transport`."),
  capabilities: z.strictObject({
    tools: z.boolean().default(true).describe("Offer tools."),
    resources: z.boolean().default(true).describe("Offer resources."),
    prompts: z.boolean().default(true).describe("Offer prompts."),
  }).prefault({}),
  servers: z.array(ServerSchema).default([]).describe("MCP servers whose tools every agent gets."),
});
