import { type Api, findOperation } from "../operations/catalog.ts";
import { invoke } from "../operations/invoke.ts";
import type { Context, Operation } from "../operations/operation.ts";

export type Answer<Name extends keyof Api> = Api[Name]["output"];

/** Calls one operation by name, with its types. */
export function call<Name extends keyof Api>(
  name: Name,
  input: Api[Name]["input"],
  context: Context,
): Promise<Answer<Name>> {
  return invoke(findOperation(name) as Operation, input, context) as Promise<Answer<Name>>;
}
