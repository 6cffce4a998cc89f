import type { Profile } from "../../config/sections/agents.ts";

/**
 * Gemini CLI and Qwen Code exit without waiting for their output to drain, which can cut off the result. These
 * NODE_OPTIONS make their writes block. They then remove themselves, so that the agent's commands do not get them,
 * but only in a process that has the variable `mark`: a launcher has to pass them on.
 */
export function blockingOutput(profile: Profile, mark: string): string {
  const script = `const { env, stdout } = process;
    stdout._handle?.setBlocking?.(true);
    if (env.${mark}) env.NODE_OPTIONS = env.NODE_OPTIONS.replace(/^--import=data:\\S+ /, "");`;
  return `--import=data:text/javascript,${encodeURIComponent(script)} ${profile.env?.NODE_OPTIONS ?? ""}`;
}
