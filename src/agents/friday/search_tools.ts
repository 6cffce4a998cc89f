import { join } from "node:path";
import { runInNewContext } from "node:vm";
import ignore from "ignore";
import { Minimatch } from "minimatch";
import { z } from "../../sdk/mod.ts";
import { readTextFileSync, splitLines } from "./text_file.ts";
import { defineTool, takeFitting, type Tool } from "./tool.ts";
import { atPath, foldersAbove, shown } from "./workspace.ts";

const SECONDS = 20;

interface Rules {
  folder: string;
  patterns: ignore.Ignore;
}

/** Empty for what cannot be searched: a binary file, a huge one, one that has gone. */
function textOf(path: string): string {
  try {
    return readTextFileSync(path).text;
  } catch {
    return "";
  }
}

function rulesOf(folder: string): Rules[] {
  const text = textOf(join(folder, ".gitignore"));
  return text === "" ? [] : [{ folder, patterns: ignore({ ignorecase: false, allowRelativePaths: true }).add(text) }];
}

/** The files below `folder`, in order, without what git ignores. It follows no link. */
function* walk(folder: string, outer: Rules[]): Generator<string> {
  const rules = [...outer, ...rulesOf(folder)];
  let entries: Deno.DirEntry[] = [];
  try {
    entries = [...Deno.readDirSync(folder)].sort((a, b) => a.name < b.name ? -1 : 1);
  } catch { /* An unreadable folder is no reason to give up on the others. */ }
  for (const { name, isDirectory, isFile } of entries) {
    const path = join(folder, name);
    const verdict = rules.map(({ folder, patterns }) => patterns.test(shown(folder, path) + (isDirectory ? "/" : "")))
      .findLast(({ ignored, unignored }) => ignored || unignored);
    if (name === ".git" || verdict?.ignored) continue;
    if (isDirectory) yield* walk(path, rules);
    else if (isFile) yield path;
  }
}

function filesAt(root: string, start: string, glob: string | undefined): IteratorObject<string> {
  if (!Deno.statSync(start).isDirectory) return [start].values();
  const outer = foldersAbove(root, start).flatMap(rulesOf);
  // A folder that is asked for by name is searched even if git ignores it.
  const hidden = outer.some(({ folder, patterns }) => patterns.ignores(`${shown(folder, start)}/`));
  const pattern = glob ? new Minimatch(glob.replace(/^\.\//, ""), { dot: true, matchBase: true }) : null;
  return walk(start, hidden ? [] : outer)
    .filter((file) => !pattern || pattern.match(shown(start, file)) || pattern.match(shown(root, file)));
}

/** Gathers `lines` within a time limit, since a regular expression can take for ever on one short line. */
function report(lines: Iterable<string>, most: number): string {
  let found: ReturnType<typeof takeFitting> | undefined;
  const gather = (): void => void (found = takeFitting(lines, most));
  try {
    runInNewContext("gather()", { gather }, { timeout: SECONDS * 1_000 });
  } catch { /* It ran out of time. */ }
  if (found === undefined) throw new Error(`The search took over ${SECONDS} s. Narrow it, or simplify the pattern.`);
  const note = found.more ? [`[Only the first ${found.taken.length} are shown. Narrow the search.]`] : [];
  return [...found.taken, ...note].join("\n") || "Nothing found.";
}

export function searchTools(root: string): Tool[] {
  const place = {
    path: z.string().default(".").describe("The folder or file to look in"),
    glob: z.string().optional().describe("Only these files, such as *.ts or src/**/*.{js,jsx}"),
  };
  return [
    defineTool(
      {
        name: "list_files",
        description: "List the files below a folder, except those that git ignores.",
        input: z.object(place),
        readOnly: true,
      },
      ({ path, glob }) =>
        atPath(root, path, (start) => report(filesAt(root, start, glob).map((file) => shown(root, file)), 500)),
    ),
    defineTool({
      name: "search",
      description: "Find lines by a JavaScript regular expression, in the files that git does not ignore.",
      input: z.object({ pattern: z.string().min(1), ...place, ignore_case: z.boolean().default(false) }),
      readOnly: true,
    }, ({ pattern, path, glob, ignore_case }) => {
      const expression = new RegExp(pattern, ignore_case ? "i" : "");
      const matches = (file: string): IteratorObject<string> =>
        splitLines(textOf(file)).values().flatMap((line, index) => {
          const at = line.search(expression);
          if (at < 0) return [];
          const from = line.length > 300 ? Math.max(0, at - 100) : 0;
          return [`${shown(root, file)}:${index + 1}: ${line.slice(from, from + 300).toWellFormed()}`];
        });
      return atPath(root, path, (start) => report(filesAt(root, start, glob).flatMap(matches), 200));
    }),
  ];
}
