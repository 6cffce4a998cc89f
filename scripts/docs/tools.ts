import { fieldsOf } from "../../src/cli/fields.ts";
import { meaningOf } from "../../src/cli/wording.ts";
import { TOOLS } from "../../src/mcp/manifest.static.ts";
import { findOperation } from "../../src/operations/catalog.ts";
import { regenerate, type Schema, table, typeOf } from "./markdown.ts";

const INTRODUCTION = `# Tools

These are the tools that \`tools/list\` gives. Each answers with one JSON object, as \`structuredContent\` and as text. A
refusal is a tool error that names the cause and the remedy. An answer that would be too long has a \`next_cursor\`: pass
it as \`cursor\` to read on. [MCP](mcp.md) covers transports, resources and prompts.`;

export function toolsPage(): string {
  const sections = TOOLS.flatMap(({ name, description = "", inputSchema, annotations }) => {
    const { properties = {}, required = [] } = inputSchema as Schema;
    const operation = findOperation(name);
    const command = operation?.command;
    const fields = operation ? fieldsOf({ ...operation, command: { words: name, examples: [] } }).flags : [];
    const rows = Object.entries(properties).map(([argument, schema]) => [
      `\`${argument}\``,
      typeOf(schema),
      required.includes(argument) ? "yes" : "",
      schema.description ?? fields.filter((field) => field.name === argument).map(meaningOf).join(),
    ]);
    const notes = [
      annotations?.readOnlyHint && "It changes nothing.",
      command && `At a terminal: \`friday-dev ${command.words}\`.`,
    ];
    return [
      `## ${name}`,
      [description, ...notes].filter(Boolean).join(" "),
      table(["Argument", "Type", "Required", "Meaning"], rows),
    ];
  });
  return regenerate(INTRODUCTION, sections);
}
