import { z } from "../../sdk/mod.ts";

/** The most characters that one tool result gives the model. */
export const OUTPUT_LIMIT = 30_000;

/** Something that the model can do. `run` gives what the model reads, and throws what it should correct. */
export interface Tool {
  name: string;
  description: string;
  inputSchema: Record<string, unknown>;
  run(input: unknown): Promise<string>;
}

/** A tool whose input is checked against `input`. */
export function defineTool<Input extends z.ZodType>(
  { name, description, input }: { name: string; description: string; input: Input },
  run: (input: z.output<Input>) => string | Promise<string>,
): Tool {
  const { $schema: _, ...inputSchema } = z.toJSONSchema(input, { io: "input" });
  return {
    name,
    description,
    inputSchema,
    async run(given) {
      // Some models fill optional arguments with null.
      const parsed = input.safeParse(
        Object.fromEntries(Object.entries(given ?? {}).filter(([, value]) => value !== null)),
      );
      if (!parsed.success) throw new Error(`The arguments of ${name} are wrong:\n${z.prettifyError(parsed.error)}`);
      return await run(parsed.data);
    },
  };
}

/** As many of `lines` as fit in one tool result, with room for a note. It reads no further than that. */
export function takeFitting(lines: Iterable<string>, most: number): { taken: string[]; more: boolean } {
  const taken: string[] = [];
  let size = 0;
  for (const line of lines) {
    size += line.length + 1;
    if (taken.length === most || size > OUTPUT_LIMIT - 500) return { taken, more: true };
    taken.push(line);
  }
  return { taken, more: false };
}
