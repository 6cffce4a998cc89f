import * as z from "zod";
import { chooseRun } from "../../store/runs.ts";
import * as field from "../fields.ts";
import { operation } from "../operation.ts";
import { gitPath } from "./file_path.ts";

export default operation({
  name: "get_diff",
  title: "Get diff",
  description: "Get a task's changed files and patch against the merge base, also while its agent is working.",
  audience: "model",
  verbatim: true,
  hints: { readOnly: true },
  input: z.object({
    task_id: field.id,
    run_id: field.id.optional().describe("Default: the latest run, or the winner of a race"),
    path: field.path.optional().describe("Only this file or folder"),
    cursor: field.cursor,
  }),
  command: { words: "diff", positionals: ["task_id"], examples: ["diff 12", "diff 12 --path src/login.ts"] },
  async handler({ path, cursor, ...ids }, { app, answerLimit, signal, output }) {
    const run = chooseRun(app.store, ids);
    const { diffPage } = await import("../../review/diff_page.ts");
    return await diffPage(app, run, { path: path && gitPath(path), cursor, answerLimit, signal, output });
  },
});
