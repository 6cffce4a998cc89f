import type { PromptParts } from "../../model/prompt.ts";
import { ifPossible } from "../../sandbox/paths.ts";
import type { RunContext } from "../../sdk/protocol.ts";
import type { Turn } from "../agent.ts";

function fieldsOf(value: unknown): [string, unknown][] {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? Object.entries(value) : [];
}

function inputOf({ signal = null, previousSteps }: PromptParts): Record<string, unknown> {
  const steps = previousSteps.map((step) => ({
    ...step,
    result: ifPossible((): unknown => JSON.parse(step.result)) ?? step.result,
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
    followUp: parts?.followUp ?? null,
    input: parts === null ? {} : inputOf(parts),
  };
}
