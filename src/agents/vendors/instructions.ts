import { join } from "node:path";
import type { Confinement } from "../../sandbox/confinement.ts";
import { GIT_LIMITS, NETWORK_LIMITS } from "../friday/sandbox_limits.ts";
import { readRepositoryFile } from "./repository_files.ts";
import { readText } from "./user_settings.ts";
import { GATEWAY_NAME, type Vendor } from "./vendor.ts";

const FILES = ["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md", "GEMINI.md", "QWEN.md"];

/** What a program is told besides its task: how a run works, the user's own instructions, and the repository's. */
export function instructionsFor(
  vendor: Vendor,
  { worktree, autonomy }: Confinement,
  userFolder: string | null,
): string {
  const { file, readsRepository } = vendor.instructions;
  const parts = [
    `You run unattended under friday-dev, so nobody can answer a question. The tools of the MCP server ` +
    `"${GATEWAY_NAME}" reach the task board.`,
    autonomy === "read-only"
      ? "This run is read-only: look, and answer. Do not try to change files."
      : "Leave your changes in the working folder and do not commit: friday-dev commits them when you finish.",
    autonomy === "workspace-write" ? GIT_LIMITS : "",
    autonomy === "skip-permissions-unsafe" ? "" : NETWORK_LIMITS,
    vendor.mention !== null ? "In the task's text, `\\@` stands for a plain `@`." : "",
    userFolder === null ? "" : readText(join(userFolder, file)),
  ];
  const seen = new Set(["", readsRepository ? readRepositoryFile(worktree, file) : ""]);
  for (const name of FILES) {
    const text = readRepositoryFile(worktree, name);
    if (seen.has(text)) continue;
    seen.add(text);
    parts.push(
      `# The repository's ${name}\n\nRead the files that it refers to, and any ${name} in a folder that you work in.\n\n${text}`,
    );
  }
  return parts.filter((part) => part !== "").join("\n\n");
}

/** `prompt` in a form that no program takes for a slash command or a file to attach. */
export function literalPrompt(prompt: string, vendor: Vendor): string {
  const text = vendor.mention === null ? prompt : prompt.replace(vendor.mention, "\\@");
  return text.startsWith("Task:") ? text : `Task:\n\n${text}`;
}
