import * as z from "zod";
import { getTask, revisionsOf } from "../../store/tasks.ts";
import * as field from "../fields.ts";
import { operation } from "../operation.ts";

export default operation({
  name: "task_history",
  title: "Task history",
  description: "Show the titles, descriptions and labels that a task had before they were replaced.",
  audience: "client",
  hints: { readOnly: true },
  input: z.object({ task_id: field.id }),
  command: { words: "task history", positionals: ["task_id"], examples: ["task history 12"] },
  handler({ task_id }, { app: { store } }) {
    return { revisions: revisionsOf(store, getTask(store, task_id, { deleted: true }).id) };
  },
});
