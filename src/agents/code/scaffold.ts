import { join } from "node:path";
import manifest from "../../../deno.json" with { type: "json" };
import { FridayError } from "../../model/errors.ts";
import { PYTHON_FILES } from "../../sdk/python_files.static.ts";
import { TYPESCRIPT_FILES } from "../../sdk/typescript_files.static.ts";
import { exists, replaceFile } from "../../system/files.ts";
import { NO_AGENT } from "./sources.ts";

const typescriptAgent = (id: string): string =>
  `import { agent, ok, parseInput, z } from "friday-dev/sdk";

const Input = z.object({ name: z.string().default("world") });

export default agent({
  id: "${id}",
  version: "0.1.0",
  description: "Greets someone by name",
  inputSchema: Input,
}, (prompt, ctx) => {
  const { name } = parseInput(prompt.includes("{") ? prompt : "{}", Input);
  ctx.stream.progress(\`Greeting \${name}\`);
  return ok({ greeting: \`Hello, \${name}!\` });
});
`;

const pythonAgent = (id: string): string =>
  `from dataclasses import dataclass

from friday_agent_sdk import AgentContext, AgentResult, agent, ok, parse_input


@dataclass
class Input:
    name: str = "world"


@agent(
    id="${id}",
    version="0.1.0",
    description="Greets someone by name",
    input_schema=Input,
)
def execute(prompt: str, ctx: AgentContext) -> AgentResult:
    name = parse_input(prompt if "{" in prompt else "{}", Input).name
    ctx.stream.progress(f"Greeting {name}")
    return ok({"greeting": f"Hello, {name}!"})
`;

const SDK_ENTRY = "./.sdk/sdk/mod.ts";

/** For Deno's language server, and for TypeScript's own. */
const EDITOR_SETTINGS = {
  "deno.json": {
    lock: false,
    imports: {
      "friday-dev/sdk": SDK_ENTRY,
      "zod": manifest.imports.zod,
      "jsonc-parser": manifest.imports["jsonc-parser"],
      "fastest-levenshtein": manifest.imports["fastest-levenshtein"],
    },
    compilerOptions: { strict: true },
  },
  "tsconfig.json": {
    compilerOptions: {
      strict: true,
      noEmit: true,
      target: "esnext",
      module: "preserve",
      allowImportingTsExtensions: true,
      paths: { "friday-dev/sdk": [SDK_ENTRY] },
    },
  },
};

function writeAll(folder: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) replaceFile(join(folder, name), text, 0o644);
}

/** Writes the SDK into `folder`, for editors and unit tests. Settings that are there already stay. */
export function writeSdk(folder: string, { python }: { python: boolean }): void {
  if (python) return writeAll(folder, PYTHON_FILES);
  const settings = Object.entries(EDITOR_SETTINGS).filter(([file]) => !exists(join(folder, file)));
  writeAll(join(folder, ".sdk"), TYPESCRIPT_FILES);
  writeAll(folder, Object.fromEntries(settings.map(([file, value]) => [file, `${JSON.stringify(value, null, 2)}\n`])));
}

/** Writes a working agent into `folder`, and beside it the SDK's types. Gives the agent's file. */
export function scaffold(folder: string, { id, python }: { id: string; python: boolean }): string {
  const name = `${id}.${python ? "py" : "ts"}`;
  if (NO_AGENT.test(name)) {
    throw new FridayError(
      "invalid",
      `A file named ${name} is taken for a test or for types, and is not loaded. Choose another name.`,
    );
  }
  if (exists(join(folder, name))) {
    throw new FridayError("conflict", `Cannot write ${join(folder, name)}: it exists. Choose another name.`);
  }
  writeSdk(folder, { python });
  writeAll(folder, { [name]: python ? pythonAgent(id) : typescriptAgent(id) });
  return join(folder, name);
}
