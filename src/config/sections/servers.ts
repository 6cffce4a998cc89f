import * as z from "zod";

const strings = z.record(z.string(), z.string());

/** An MCP server that friday-dev connects to: a `command` for stdio, else a `url`. */
export const ServerSchema = z.strictObject({
  name: z.string().min(1).describe("The server's name, unique among the servers."),
  type: z.enum(["stdio", "http", "sse"]).optional().describe("Default: `stdio` with `command`, `http` with `url`."),
  command: z.string().min(1).optional().describe("The program to start."),
  args: z.array(z.string()).default([]).describe("Its arguments."),
  env: strings.default({}).describe("Variables for the server. Agents do not see them."),
  url: z.url().optional().describe("The address of a remote server."),
  headers: strings.default({}).describe("Headers for a remote server. Agents do not see them."),
}).refine((server) => (server.command === undefined) !== (server.url === undefined), "give either command or url");

export type ServerConfig = z.output<typeof ServerSchema>;
