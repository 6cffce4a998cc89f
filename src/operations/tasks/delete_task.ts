import * as z from "zod";
import { deleteTask } from "../../lifecycle/change_task.ts";
import * as field from "../fields.ts";
import { operation } from "../operation.ts";

export default operation({
  name: "delete_task",
  title: "Delete task",
  description: "Delete a task. Its branch is kept, and `friday-dev task restore` brings it back.",
  audience: "model",
  hints: { destructive: true },
  input: z.object({ task_id: field.id }),
  command: { words: "task delete", positionals: ["task_id"], examples: ["task delete 12"] },
  async handler({ task_id }, { app }) {
    await deleteTask(app, task_id);
    return { id: task_id };
  },
});
