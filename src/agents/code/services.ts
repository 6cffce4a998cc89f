import * as z from "zod";
import { messageOf } from "../../model/errors.ts";
import { addUsage, NO_USAGE } from "../../model/usage.ts";
import { LlmError } from "../../sdk/llm.ts";
import type { Method, Reply } from "../../sdk/protocol.ts";
import type { ModelDefaults } from "../../toolbox/providers.ts";
import type { Toolbox } from "../../toolbox/toolbox.ts";
import type { Turn } from "../agent.ts";

/** What the host does for an agent, by method. */
export type Services = Partial<Record<Method, (params: unknown) => Promise<unknown>>>;

const ToolCall = z.object({ name: z.string(), args: z.record(z.string(), z.unknown()) });

/** What a file may ask for while it loads. */
export const LOADING_SERVICES: Services = {
  parse: async (params) => (await import("./parse_request.ts")).answerParse(params),
};

export function runningServices(turn: Turn, toolbox: Toolbox, defaults: ModelDefaults): Services {
  const { confinement: { settings }, signal, report } = turn;
  let usage = NO_USAGE;
  return {
    ...LOADING_SERVICES,
    "tools.list": () => toolbox.list(),
    "tools.call": (params) => {
      const { name, args } = ToolCall.parse(params);
      return toolbox.call(name, args);
    },
    "llm.generate": async (request) => {
      const { generate } = await import("../../toolbox/llm.ts");
      return await generate(request, {
        settings,
        signal,
        defaults,
        onUsage: (used) => report.usage(usage = addUsage(usage, { ...used, cost_usd: null })),
        onEvent: (event) => report.event(event),
      });
    },
    "http.fetch": async (request) =>
      (await import("../../toolbox/http.ts")).guardedFetch(request, { settings, signal }),
  };
}

/** Carries out one call. A failure is the agent's to handle, so it goes in the reply. */
export async function answer(
  services: Services,
  call: { id: number; method: Method; params?: unknown },
): Promise<Reply> {
  try {
    const service = services[call.method];
    if (!service) throw new Error(`${call.method} is only available while the agent runs.`);
    return { type: "reply", id: call.id, value: await service(call.params) };
  } catch (error) {
    const message = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    return {
      type: "reply",
      id: call.id,
      error: { message, reason: error instanceof LlmError ? error.reason : undefined },
    };
  }
}
