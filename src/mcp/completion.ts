import type { CompleteResult } from "@modelcontextprotocol/sdk/types";
import { PRIORITIES } from "../model/task.ts";
import type { Context } from "../operations/operation.ts";
import { listProjects, projectLabels } from "../store/projects.ts";
import { idsStartingWith } from "../store/search.ts";
import type { Store } from "../store/store.ts";

/** The protocol's limit for one answer. */
const MOST = 100;

/** An argument's name means the same in every template and prompt, so it alone decides. */
function choices(name: string, value: string, store: Store): readonly string[] {
  switch (name) {
    case "task_id":
      return idsStartingWith(store, "task", { prefix: value, limit: MOST + 1 });
    case "run_id":
      return idsStartingWith(store, "run", { prefix: value, limit: MOST + 1 });
    case "project":
      return listProjects(store).map((project) => project.name);
    case "q":
      return [...new Set(listProjects(store).flatMap((project) => projectLabels(store, project)))];
    case "priority":
      return PRIORITIES;
    default:
      return [];
  }
}

export function complete({ name, value }: { name: string; value: string }, { app }: Context): CompleteResult {
  const typed = value.toLowerCase();
  const values = choices(name, value, app.store).filter((choice) => choice.toLowerCase().startsWith(typed));
  return { completion: { values: app.masker.value(values.slice(0, MOST)), hasMore: values.length > MOST } };
}
