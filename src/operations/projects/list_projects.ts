import * as z from "zod";
import { fit, readCursor } from "../../model/paging.ts";
import { countTasks, listProjects } from "../../store/projects.ts";
import * as field from "../fields.ts";
import { operation } from "../operation.ts";

export default operation({
  name: "list_projects",
  title: "List projects",
  description: "List all projects.",
  audience: "model",
  hints: { readOnly: true },
  input: z.object({ cursor: field.cursor }),
  command: { words: "project list", examples: ["project list"] },
  handler({ cursor = "0" }, { app: { store }, answerLimit }) {
    const [from = 0] = readCursor(cursor);
    const all = listProjects(store).slice(from).map((project) => ({
      ...project,
      task_counts: countTasks(store, project),
    }));
    const page = (size: number) => ({
      projects: all.slice(0, size),
      ...size < all.length && { next_cursor: String(from + size) },
    });
    return fit(page, all.length, answerLimit);
  },
});
