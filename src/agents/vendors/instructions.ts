import { join } from "node:path";
import type { Confinement } from "../../sandbox/confinement.ts";
import { isWithin, realPath } from "../../sandbox/paths.ts";
import { decodeText } from "../../system/decode.ts";
import { readPlainFile } from "./private_folder.ts";
import { readText } from "./user_settings.ts";
import { GATEWAY_NAME, type Vendor } from "./vendor.ts";

const FILES = ["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md", "GEMINI.md", "QWEN.md"];
const FILE_BYTES = 256 * 1024;

/** Reads a file of the repository. A link counts only if it stays inside, since it could lead to a credential. */
export function readRepositoryFile(worktree: string, name: string): string {
  const path = realPath(join(worktree, name));
  if (path === undefined || !isWithin(path, realPath(worktree) ?? worktree)) return "";
  return decodeText(readPlainFile(path, FILE_BYTES)).trim();
}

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
    vendor.attachesMentions ? "In the task's text, `\\@` stands for a plain `@`." : "",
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
  const text = vendor.attachesMentions ? prompt.replace(/(?<![\w\\])@/g, "\\@") : prompt;
  return text.startsWith("Task:") ? text : `Task:\n\n${text}`;
}
