import * as z from "zod";
import { CLIENT_NAMES, CLIENTS } from "../../config/clients/clients.ts";
import { selfCommand } from "../../system/self.ts";
import { operation } from "../operation.ts";

export default operation({
  name: "install",
  title: "Install",
  description: "Add friday-dev to an MCP client. Its absolute path goes in the client's own config for all projects. " +
    "The rest of the file, comments included, stays as it is.",
  audience: "person",
  input: z.object({ client: z.enum(CLIENT_NAMES).describe("The client to set up") }),
  hints: { idempotent: true },
  command: { words: "install", positionals: ["client"], examples: ["install cursor", "install claude"] },
  async handler(input, { app }) {
    const { writeEntry } = await import("../../config/clients/entry.ts");
    const client = CLIENTS[input.client];
    // An editor does not have the shell's variables, so it is told of a home that was moved.
    const env: Record<string, string> = app.env.FRIDAY_DEV_HOME ? { FRIDAY_DEV_HOME: app.home.root } : {};
    const changed = writeEntry(client, app.env, { ...selfCommand(["--mcp", "--transport", "stdio"]), env });
    return { client: client.title, file: client.file(app.env), changed };
  },
});
