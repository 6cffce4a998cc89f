import { FridayError } from "../model/errors.ts";
import type { LlmTool } from "../sdk/llm.ts";
import { resultValue } from "./result_value.ts";
import { openRouter, type RouterOptions } from "./router.ts";
import { type Arguments, resultText } from "./source.ts";

/** What stands behind a code agent's `ctx.tools`. */
export interface Toolbox extends AsyncDisposable {
  list(): Promise<(LlmTool & { alias_of?: string })[]>;
  /** Gives the object or the list that the tool answered with, else `{text}`. Throws a `FridayError`. */
  call(name: string, args: Arguments): Promise<object>;
}

/** Rejects, naming the server, if one of the agent's own servers does not start. */
export async function openToolbox(options: RouterOptions): Promise<Toolbox> {
  const router = await openRouter(options);
  return {
    list: async () =>
      (await router.list()).map(({ name, description = "", inputSchema, annotations, aliasOf }) => {
        return {
          name,
          description,
          input_schema: inputSchema,
          ...annotations?.readOnlyHint && { read_only: true },
          ...aliasOf && { alias_of: aliasOf },
        };
      }),
    async call(name, args) {
      const result = await router.call(name, args);
      if (result.isError) throw new FridayError("unavailable", resultText(result) || `The tool ${name} failed.`);
      return resultValue(result);
    },
    [Symbol.asyncDispose]: router[Symbol.asyncDispose],
  };
}
