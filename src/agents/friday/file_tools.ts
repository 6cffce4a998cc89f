import { dirname } from "node:path";
import { clip } from "../../model/text.ts";
import { z } from "../../sdk/mod.ts";
import { replaceText } from "./replace.ts";
import { readTextFile, splitLines, type TextFile, withEndingsOf, writeTextFile } from "./text_file.ts";
import { defineTool, takeFitting, type Tool } from "./tool.ts";
import { atPath, shown } from "./workspace.ts";

const path = z.string().min(1).describe("Relative to the working folder");

function excerpt(text: string, first: number, most: number): { lines: string; next: number | null; total: number } {
  const all = splitLines(text);
  const numbered = all.values().drop(first - 1).map((line, index) => {
    return `${first + index}\t${clip(line, 2_000).replaceAll("\n", " ")}`;
  });
  const { taken, more } = takeFitting(numbered, most);
  return { lines: taken.join("\n"), next: more ? first + taken.length : null, total: all.length };
}

export function readTool(root: string): Tool {
  return defineTool({
    name: "read_file",
    description: "Read a text file. Each line comes after its number and a tab, which are not part of the file.",
    input: z.object({
      path,
      offset: z.coerce.number().int().min(0).default(1).describe("The first line"),
      limit: z.coerce.number().int().min(1).default(2_000).describe("How many lines"),
    }),
  }, ({ path, offset, limit }) =>
    atPath(root, path, (file) => {
      const { lines, next, total } = excerpt(readTextFile(file).text, Math.max(1, offset), limit);
      if (lines === "") return `[The file has ${total} lines.]`;
      return next === null ? lines : `${lines}\n[The file has ${total} lines. Read on with offset ${next}.]`;
    }));
}

/** What is at `file` now, so that its replacement keeps the encoding and the line endings. */
function existing(file: string): TextFile | undefined {
  try {
    return readTextFile(file);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw error;
  }
}

export function writeTools(root: string): Tool[] {
  const changing = (path: string, action: (file: string) => string): string =>
    atPath(root, path, (file) => {
      if (shown(root, file).toLowerCase().split("/").includes(".git")) {
        throw new Error("Git's own files are not yours to change.");
      }
      return action(file);
    });
  return [
    defineTool({
      name: "edit_file",
      description: "Replace a piece of a file. old_text must match exactly, indentation too, and in one place only.",
      input: z.object({
        path,
        old_text: z.string().min(1),
        new_text: z.string(),
        replace_all: z.boolean().default(false).describe("Replace every match"),
      }),
    }, ({ path, old_text, new_text, replace_all }) =>
      changing(path, (file) => {
        if (old_text === new_text) throw new Error("old_text and new_text are the same.");
        const before = readTextFile(file);
        const { text, count, line } = replaceText(before.text, {
          old: old_text,
          replacement: new_text,
          all: replace_all,
        });
        writeTextFile(file, { ...before, text });
        const { lines } = excerpt(text, Math.max(1, line - 3), Math.min(40, splitLines(new_text).length + 6));
        return `Made ${count} ${count === 1 ? "replacement" : "replacements"} in ${path}. It now reads:\n${lines}`;
      })),
    defineTool({
      name: "write_file",
      description: "Create a file and its folders, or replace all of a file. To change a part, use edit_file.",
      input: z.object({ path, content: z.string() }),
    }, ({ path, content }) =>
      changing(path, (file) => {
        const before = existing(file);
        if (before === undefined) Deno.mkdirSync(dirname(file), { recursive: true });
        const text = before ? withEndingsOf(before.text, content) : content;
        writeTextFile(file, { bom: false, encoding: "utf8", ...before, text });
        return `${before ? "Replaced" : "Created"} ${path} (${splitLines(content).length} lines).`;
      })),
  ];
}
