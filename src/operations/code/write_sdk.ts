import { resolve } from "node:path";
import * as z from "zod";
import { operation } from "../operation.ts";

export default operation({
  name: "write_sdk",
  title: "Write the SDK beside your agents",
  description: "Write or refresh the copy of the SDK that your editor and your unit tests import. Runs do not need it.",
  audience: "person",
  input: z.object({
    folder: z.string().min(1).optional().describe("The agents' folder. Default: the one in your home"),
    python: z.boolean().optional().describe("Write the Python SDK, and not the TypeScript one"),
  }),
  command: { words: "agent sdk", positionals: ["folder"], examples: ["agent sdk", "agent sdk . --python"] },
  async handler({ folder: named, python = false }, { app, cwd }) {
    const { writeSdk } = await import("../../agents/code/scaffold.ts");
    const folder = named === undefined ? app.home.agents : resolve(cwd, named);
    writeSdk(folder, { python });
    return { folder };
  },
});
