// Writes the reference pages from the catalog and the config's schema. With --check it fails if they are out of date.
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { parseArguments } from "../src/cli/arguments.ts";
import { configJsonSchema } from "../src/config/json_schema.ts";
import { unlessMissing } from "../src/system/files.ts";
import { commandsPage } from "./docs/commands.ts";
import { configurationPage } from "./docs/configuration.ts";
import { toolsPage } from "./docs/tools.ts";
import { main, ROOT } from "./shell.ts";

async function format(name: string, content: string): Promise<string> {
  const args = ["fmt", "--ext", name.slice(name.lastIndexOf(".") + 1), "-"];
  const child = new Deno.Command(Deno.execPath(), { args, cwd: ROOT, stdin: "piped", stdout: "piped" }).spawn();
  const [formatted, { success }] = await Promise.all([
    text(child.stdout),
    child.status,
    new Blob([content]).stream().pipeTo(child.stdin),
  ]);
  if (!success) throw new Error(`Cannot format docs/${name}.`);
  return formatted;
}

await main(async () => {
  const { check } = parseArguments(Deno.args, { check: { type: "boolean" } }).values;
  const pathOf = (name: string): string => join(ROOT, "docs", name);
  const read = (name: string): string => unlessMissing(() => Deno.readTextFileSync(pathOf(name))) ?? "";
  const pages = {
    "tools.md": toolsPage(),
    "commands.md": commandsPage(read("commands.md")),
    "configuration.md": configurationPage(read("configuration.md")),
    "config.schema.json": JSON.stringify(configJsonSchema(), null, 2),
  };
  const stale: string[] = [];
  for (const [name, content] of Object.entries(pages)) {
    const formatted = await format(name, content);
    if (formatted === read(name)) continue;
    stale.push(`docs/${name}`);
    if (!check) Deno.writeTextFileSync(pathOf(name), formatted);
  }
  if (check && stale.length > 0) throw new Error(`Out of date: ${stale.join(", ")}. Run \`deno task docs\`.`);
});
