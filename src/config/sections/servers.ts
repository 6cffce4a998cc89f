import * as z from "zod";

const strings = z.record(z.string(), z.string());
const Fields = z.record(z.string(), z.unknown());

/** Takes the other ways in which MCP clients write a server: `transport` as an object or a word, and `streamable-http`. */
function flatten(written: unknown): unknown {
  const fields = Fields.safeParse(written).data;
  if (fields === undefined) return written;
  const { transport, ...rest } = fields;
  const nested = typeof transport === "string" ? { type: transport } : Fields.safeParse(transport).data;
  const flat = nested === undefined ? fields : { ...rest, ...nested };
  return /^streamable[-_]?http$/i.test(String(flat.type)) ? { ...flat, type: "http" } : flat;
}

/** An MCP server that friday-dev connects to: a `command` for stdio, else a `url`. */
export const ServerSchema = z.preprocess(
  flatten,
  z.strictObject({
    name: z.string().min(1).describe("The server's name, unique among the servers."),
    type: z.enum(["stdio", "http", "sse"]).optional().describe("Default: `stdio` with `command`, `http` with `url`."),
    command: z.string().min(1).optional().describe("The program to start."),
    args: z.array(z.string()).default([]).describe("Its arguments."),
    env: strings.default({}).describe("Variables for the server. Agents do not see them."),
    url: z.url({ protocol: /^https?$/ }).optional().describe("The address of a remote server."),
    headers: strings.default({}).describe("Headers for a remote server. Agents do not see them."),
  })
    .refine(({ command, url }) => (command === undefined) !== (url === undefined), "give either command or url")
    .refine(
      ({ type, command }) => type === undefined || (type === "stdio") === (command !== undefined),
      "type stdio needs a command; http and sse need a url",
    ),
);

export type ServerConfig = z.output<typeof ServerSchema>;
