import { type Api, findOperation } from "../operations/catalog.ts";
import { invoke } from "../operations/invoke.ts";
import type { Context } from "../operations/operation.ts";

/** Calls an operation for a resource or a prompt, with the checks, bounds and masking that a tool call gets. */
export async function ask<Name extends keyof Api>(
  context: Context,
  name: Name,
  args: Record<string, unknown>,
): Promise<Api[Name]["output"]> {
  return await invoke(findOperation(name)!, args, context) as Api[Name]["output"];
}
