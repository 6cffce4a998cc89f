import * as z from "zod";
import { type Context, operation } from "../operation.ts";

/** The repository around the caller's folder, or null outside any. */
export async function repositoryHere({ cwd }: Context): Promise<string | null> {
  const { findRepository } = await import("../../git/repository.ts");
  return await findRepository(cwd).catch(() => null);
}

export const showConfig = operation({
  name: "show_config",
  title: "Show the settings in force here",
  description: "The home config with this project's laid over it and defaults filled in. Known secrets are masked.",
  audience: "person",
  input: z.object({}),
  hints: { readOnly: true },
  command: { words: "config show", examples: ["config show"] },
  async handler(_, context) {
    const { config, notices } = context.app.settings(await repositoryHere(context));
    return { config, notices };
  },
});

export const configSchema = operation({
  name: "config_schema",
  title: "Print the config's JSON Schema",
  description: "Name the saved file under `$schema` in a config, and editors complete and check it.",
  audience: "person",
  input: z.object({}),
  hints: { readOnly: true },
  command: { words: "config schema", examples: ["config schema > ~/.friday-dev/config.schema.json"] },
  handler: async () => (await import("../../config/json_schema.ts")).configJsonSchema(),
});
