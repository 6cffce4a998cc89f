import * as z from "zod";
import { operation } from "../operation.ts";

export default operation({
  name: "doctor",
  title: "Doctor",
  description: "Check this machine, and say how to fix what is wrong. " +
    "It checks git, the store, the config, the sandbox, each agent, each MCP server and each client's entry. " +
    "It starts the configured MCP servers, and sends no request to a model.",
  audience: "person",
  hints: { readOnly: true },
  input: z.object({}),
  command: { words: "doctor", examples: ["doctor"] },
  async handler(_, context) {
    const checks = await (await import("./checks/mod.ts")).runChecks(context);
    return { ok: checks.every(({ status }) => status !== "fail"), checks };
  },
});
