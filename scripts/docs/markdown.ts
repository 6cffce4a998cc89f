const MARKER = "<!-- `deno task docs` writes all below this line. -->";

/** `page` with its generated part replaced. What stands above the marker is written by hand. */
export function regenerate(page: string, parts: string[]): string {
  return [page.split(MARKER)[0], MARKER, ...parts].filter(Boolean).join("\n\n");
}

/** A table, or nothing if there are no rows. */
export function table(headings: string[], rows: string[][]): string {
  if (rows.length === 0) return "";
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [headings, headings.map(() => "---"), ...rows].map(line).join("\n");
}

export interface Schema {
  type?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
}

/** The values that a JSON Schema takes, in a few words. */
export function typeOf(schema: Schema): string {
  if (schema.enum) return schema.enum.map((choice) => `\`${choice}\``).join(", ");
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  return schema.type === "object" && !schema.properties ? "map" : schema.type ?? "any";
}
