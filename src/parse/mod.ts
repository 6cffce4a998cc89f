import type * as z from "zod";
import { search } from "./search.ts";
import { ANY_OBJECT, operationTarget, schemaTarget } from "./targets.ts";

export { ParseError } from "./error.ts";

/** One of the inputs that `Schemas` allow, told apart by `operation`. */
export type OperationInput<Schemas extends Record<string, z.ZodType>> = {
  [Name in keyof Schemas & string]: z.output<Schemas[Name]> & { operation: Name };
}[keyof Schemas & string];

/**
 * Finds the JSON object in `prompt` that is meant for `schema`, and validates it. Without a schema, gives the
 * first object. Throws a `ParseError` that names every missing field.
 *
 * ```ts
 * import { parseInput, z } from "friday-dev/sdk";
 *
 * const { branch } = parseInput('Deploy {"branch": "main"} today', z.object({ branch: z.string() }));
 * ```
 */
export function parseInput(prompt: string): Record<string, unknown>;
export function parseInput<T>(prompt: string, schema: z.ZodType<T>): T;
export function parseInput(prompt: string, schema?: z.ZodType): unknown {
  return search(prompt, schema ? schemaTarget(schema, "the schema") : ANY_OBJECT).value;
}

/**
 * Finds the JSON object in `prompt` that has an `operation`, and validates it with the schema of that name.
 *
 * ```ts
 * import { parseOperation, z } from "friday-dev/sdk";
 *
 * const input = parseOperation('{"operation": "tag", "name": "v1"}', {
 *   tag: z.object({ name: z.string() }),
 *   list: z.object({}),
 * });
 * if (input.operation === "tag") console.log(input.name);
 * ```
 */
export function parseOperation<Schemas extends Record<string, z.ZodType<object>>>(
  prompt: string,
  schemas: Schemas,
): OperationInput<Schemas> {
  const targets = Object.entries(schemas).map(([name, schema]) => [name, schemaTarget(schema, name)] as const);
  return search(prompt, operationTarget(new Map(targets))).value as OperationInput<Schemas>;
}
