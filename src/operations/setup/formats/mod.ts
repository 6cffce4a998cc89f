import type * as z from "zod";
import { parseJsonc } from "../../../config/jsonc.ts";
import { isObject } from "../../../model/json.ts";
import { type Archive, ArchiveSchema, TaskRecord } from "../../../store/archive.ts";
import { refuseImport } from "../../../store/import_tasks.ts";
import { GitHubIssues } from "./github.ts";
import { TaskMasterList, TaskMasterTags } from "./task_master.ts";

function check<Schema extends z.ZodType>(schema: Schema, value: unknown, where: string): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw refuseImport(
    `${where}: ${
      parsed.error.issues.slice(0, 5).map(({ path, message }) => `${path.join(".")}: ${message}`).join("; ")
    }`,
  );
}

/** Reads an export, a list of GitHub issues or a Task Master file, which it tells apart by shape. */
export function parseArchive(file: string, text: string): { source: string; archive: Archive } {
  const value = parseJsonc(file, text);
  const foreign = (
    source: string,
    schema: z.ZodType<z.input<typeof TaskRecord>[]>,
  ): { source: string; archive: Archive } => {
    const tasks = check(schema, value, file).map((task) => check(TaskRecord, task, `task ${task.id} of ${file}`));
    return { source, archive: { format: "friday-dev", version: 1, projects: [], tasks, runs: [], plans: [] } };
  };
  if (Array.isArray(value)) return foreign("GitHub", GitHubIssues);
  if (isObject(value)) {
    if (typeof value.format === "string") return { source: "friday-dev", archive: check(ArchiveSchema, value, file) };
    if (Array.isArray(value.tasks)) return foreign("Task Master", TaskMasterList);
    if (Object.values(value).some((list) => isObject(list) && "tasks" in list)) {
      return foreign("Task Master", TaskMasterTags);
    }
  }
  throw refuseImport(`${file} is not from \`friday-dev export\`, \`gh issue list --json\` or Task Master`);
}
