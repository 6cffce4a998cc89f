/** From the least to the most that an agent may do. */
export const AUTONOMY_LEVELS = ["read-only", "workspace-write", "skip-permissions-unsafe"] as const;
export type Autonomy = typeof AUTONOMY_LEVELS[number];

export const DEFAULT_AUTONOMY: Autonomy = "workspace-write";

export const AUTONOMY_MEANING: Record<Autonomy, string> = {
  "read-only": "Reads the code and answers. Changes no file.",
  "workspace-write": "Edits and runs commands in its own worktree. Cannot write elsewhere or read your credentials.",
  "skip-permissions-unsafe": "No sandbox: it can do anything that you can, with your whole environment.",
};

export function exceeds(level: Autonomy, ceiling: Autonomy): boolean {
  return AUTONOMY_LEVELS.indexOf(level) > AUTONOMY_LEVELS.indexOf(ceiling);
}
