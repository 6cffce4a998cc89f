import type { PromptParts } from "../../model/prompt.ts";
import type { RunContext } from "../../sdk/protocol.ts";
import { ifPossible } from "../../system/paths.ts";
import type { Turn } from "../agent.ts";

/** Not yet in TypeScript's library. */
const RAW = JSON as unknown as { rawJSON(text: string): object; isRawJSON(value: unknown): boolean };

/** Numbers stay as they were written, since Python can hold those that JavaScript would round. */
function parseExactly(text: string): unknown {
  return JSON.parse(text, (_, value: unknown, context?: { source: string }) => {
    return typeof value === "number" && context ? RAW.rawJSON(context.source) : value;
  });
}

function fieldsOf(value: unknown): [string, unknown][] {
  const isObject = typeof value === "object" && value !== null && !Array.isArray(value) && !RAW.isRawJSON(value);
  return isObject ? Object.entries(value) : [];
}

function inputOf({ signal = null, previousSteps }: PromptParts): Record<string, unknown> {
  const steps = previousSteps.map((step) => ({
    ...step,
    result: ifPossible(() => parseExactly(step.result)) ?? step.result,
  }));
  return Object.fromEntries([
    ...steps.flatMap(({ result }) => fieldsOf(result)),
    ...signal === null ? [] : [["signal", signal], ...fieldsOf(signal)],
    ...steps.length === 0 ? [] : [["steps", steps]],
  ]);
}

/** What a code agent is told about its turn. */
export function turnContext(turn: Turn): Pick<RunContext, "session" | "workspace" | "followUp" | "input"> {
  const { parts, session, stateDir, confinement: { settings, worktree, autonomy } } = turn;
  return {
    session: {
      id: session?.id ?? crypto.randomUUID(),
      workspaceId: settings.repository ?? worktree,
      userId: settings.env.USER ?? settings.env.USERNAME ?? "",
      datetime: parts?.time ?? new Date().toISOString(),
    },
    workspace: { path: worktree, autonomy, stateDir, resumed: session !== null },
    followUp: [parts?.followUp, parts?.feedback].filter(Boolean).join("\n\n") || null,
    input: parts === null ? {} : inputOf(parts),
  };
}
