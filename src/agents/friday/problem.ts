import type { Profile } from "../../config/sections/agents.ts";
import type { Settings } from "../../config/settings.ts";
import { LlmError } from "../../sdk/llm.ts";
import { chooseModel } from "../../toolbox/providers.ts";

/** Why `friday` has no model to use, with the remedy; null if it has one. Makes no request. */
export function fridayProblem(settings: Settings, profile: Profile): string | null {
  try {
    chooseModel(settings, profile);
    return null;
  } catch (error) {
    if (error instanceof LlmError) return error.message;
    throw error;
  }
}
