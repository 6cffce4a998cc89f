import { FridayError } from "../model/errors.ts";
import type { LlmTool } from "../sdk/llm.ts";
import { openRouter, type RouterOptions } from "./router.ts";
import { type Arguments, resultText } from "./source.ts";

/** What stands behind a code agent's `ctx.tools`. */
export interface Toolbox extends AsyncDisposable {
  list(): Promise<LlmTool[]>;
  /** Gives the tool's structured content, else its text as a JSON object, else `{text}`. Throws a `FridayError`. */
  call(name: string, args: Arguments): Promise<Record<string, unknown>>;
}

function asObject(text: string): Record<string, unknown> {
  try {
    return text.trimStart().startsWith("{") ? JSON.parse(text) : { text };
  } catch {
    return { text };
  }
}

/** Rejects, naming the server, if one of the agent's own servers does not start. */
export async function openToolbox(options: RouterOptions): Promise<Toolbox> {
  const router = await openRouter(options);
  return {
    list: async () =>
      (await router.list()).map(({ name, description = "", inputSchema, annotations }) => {
        return { name, description, input_schema: inputSchema, ...annotations?.readOnlyHint && { read_only: true } };
      }),
    async call(name, args) {
      const result = await router.call(name, args);
      if (result.isError) throw new FridayError("unavailable", resultText(result) || `The tool ${name} failed.`);
      return result.structuredContent ?? asObject(resultText(result));
    },
    [Symbol.asyncDispose]: router[Symbol.asyncDispose],
  };
}
