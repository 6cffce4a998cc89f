import * as z from "zod";
import { requireIdle } from "../../lifecycle/idle.ts";
import { recoverRuns } from "../../lifecycle/recover.ts";
import { getTask, setDeleted } from "../../store/tasks.ts";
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
    const { store } = app;
    await recoverRuns(app);
    store.transaction(() => {
      getTask(store, task_id);
      requireIdle(store, task_id, "delete");
      setDeleted(store, task_id, true);
    });
    return { id: task_id };
  },
});
