import * as z from "zod";
import { viewTask } from "../../lifecycle/views.ts";
import { activeRuns } from "../../store/runs.ts";
import { addNote, type TaskFields, updateTask } from "../../store/tasks.ts";
import * as field from "../fields.ts";
import { operation } from "../operation.ts";

const EMPTY = { description: "", labels: [], depends_on: [] } satisfies TaskFields;

export default operation({
  name: "update_task",
  title: "Update task",
  description: 'Change a task or add a note. Fields left out, null or "" stay as they are. Cancelling stops its runs.',
  audience: "model",
  input: z.object({
    task_id: field.id,
    title: field.title.optional(),
    description: field.text.optional(),
    status: field.status.optional(),
    priority: field.priority.optional(),
    labels: field.labels.optional().describe("Replaces the list"),
    depends_on: field.taskIds.optional().describe("Replaces the list"),
    note: field.text.optional().describe("A note to add"),
    clear: z.array(z.enum(["description", "labels", "depends_on"])).max(3).optional().describe("Fields to empty"),
  }),
  command: {
    words: "task update",
    positionals: ["task_id"],
    examples: ['task update 12 --priority urgent --note "Blocks the release"', "task update 12 --clear labels"],
  },
  async handler({ task_id, note, clear = [], ...fields }, { app, answerLimit }) {
    const { store } = app;
    const cleared = Object.fromEntries(clear.map((name) => [name, EMPTY[name]]));
    const task = store.transaction(() => {
      const task = updateTask(store, task_id, { ...cleared, ...fields });
      if (note?.trim()) addNote(store, task_id, { author: "user", text: note });
      return task;
    });
    const unwanted = fields.status === "cancelled" ? activeRuns(store, task_id).map(({ id }) => id) : [];
    if (unwanted.length > 0) await (await import("../../lifecycle/stop_run.ts")).stopRuns(app, unwanted);
    return viewTask(store, task, { answerLimit });
  },
});
