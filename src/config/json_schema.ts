import * as z from "zod";
import { ConfigSchema } from "./schema.ts";
import { ServerSchema } from "./sections/servers.ts";

/** The JSON Schema of a config file as people write it, with every accepted form of a server. */
export function configJsonSchema(): z.core.JSONSchema.BaseSchema {
  const { name, type: plain, ...fields } = ServerSchema.out.shape;
  const type = z.enum(["stdio", "http", "sse", "streamable-http"]).optional().describe(plain.description ?? "");
  const connection = z.strictObject({ type, ...fields });
  const server = connection.extend({
    name: name.optional(),
    transport: z.union([type.unwrap(), connection]).optional().describe("The type, or the fields above, nested."),
    disabled: z.boolean().optional().describe("Leaves the server out."),
  }).meta({ id: "server" });
  const servers = z.union([z.array(server), z.record(z.string(), server)]).optional();
  const mcp = ConfigSchema.shape.mcp.unwrap();
  const file = ConfigSchema.extend({
    $schema: z.string().optional().describe("Where an editor finds this schema."),
    mcp: mcp.extend({ servers: servers.describe(mcp.shape.servers.description ?? "") }).optional(),
    mcpServers: servers.describe("`mcp.servers`, as other MCP clients write it."),
  });
  const schema = z.toJSONSchema(file, {
    target: "draft-7",
    io: "input",
    // An address may be `${VARIABLE}` until it is filled in.
    override: ({ jsonSchema }) => void delete jsonSchema.format,
  });
  return { ...schema, title: "friday-dev config", allowComments: true, allowTrailingCommas: true };
}
