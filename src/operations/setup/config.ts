import * as z from "zod";
import { findRepositoryFor } from "../choose_project.ts";
import { operation } from "../operation.ts";

export const showConfig = operation({
  name: "show_config",
  title: "Show config",
  description: "Show the settings in force here. " +
    "They are the home config with this project's laid over it and defaults filled in. Known secrets are masked.",
  audience: "person",
  input: z.object({}),
  hints: { readOnly: true },
  command: { words: "config show", examples: ["config show"] },
  async handler(_, context) {
    const { config, notices } = context.app.settings(await findRepositoryFor(undefined, context));
    return { config, notices };
  },
});

export const configSchema = operation({
  name: "config_schema",
  title: "Config schema",
  description: "Print the config's JSON Schema. " +
    "Name the saved file under `$schema` in a config, and editors complete and check it.",
  audience: "person",
  input: z.object({}),
  hints: { readOnly: true },
  command: { words: "config schema", examples: ["config schema > ~/.friday-dev/config.schema.json"] },
  handler: async () => (await import("../../config/json_schema.ts")).configJsonSchema(),
});
