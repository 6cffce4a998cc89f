import { parameters, sections, usage } from "../../src/cli/help.ts";
import { sentences } from "../../src/cli/wording.ts";
import { fence } from "../../src/model/text.ts";
import { regenerate, table } from "./markdown.ts";

export function commandsPage(page: string): string {
  const parts = sections().flatMap(([heading, commands]) => [
    `## ${heading}`,
    ...commands.flatMap((command) => [
      `### \`${usage(command)}\``,
      sentences(command).join(" "),
      table(
        ["Argument", "Meaning"],
        parameters(command).filter(([name]) => name !== "--json").map(([name, text]) => [`\`${name}\``, text]),
      ),
      fence(command.command.examples.map((example) => `friday-dev ${example}`).join("\n"), "sh"),
    ]),
  ]);
  return regenerate(page, parts);
}
