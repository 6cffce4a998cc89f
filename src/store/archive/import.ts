import type { Project } from "../../model/project.ts";
import { exists } from "../../system/files.ts";
import type { Home } from "../../system/home.ts";
import { jobLogPath } from "../log_file.ts";
import { ensureProject, projectAt, projectNamed, setLandmarks } from "../projects.ts";
import type { Store } from "../store.ts";
import { importHistory } from "./import_history.ts";
import { importTasks } from "./import_tasks.ts";
import { type RecordOf, refuseImport } from "./records.ts";
import type { Staging } from "./staging.ts";

export interface Imported {
  tasks: number;
  /** Tasks that an earlier import had added. They are left as they are. */
  skipped: number;
  runs: number;
  plans: number;
  /** Each task's id here, by its id in the file. */
  task_ids: Record<string, number>;
  notices: string[];
}

/** The project at the same path; else its namesake, if the path is another machine's; else a new one. */
function placeProject(store: Store, record: RecordOf<"projects">, unrelated: Set<string>): Project {
  const { name, path, created_at, landmarks } = record;
  const known = projectAt(store, path) ?? (exists(path) || unrelated.has(name) ? undefined : projectNamed(store, name));
  if (known) return known;
  const project = ensureProject(store, path, name);
  store.update("projects", project.id, { created_at });
  setLandmarks(store, project, landmarks);
  return project;
}

/**
 * Adds all that is staged to the store, or none of it. Tasks go `into` one project, else into their own. `unrelated`
 * names those whose namesake here is another repository.
 */
export function importArchive(
  store: Store,
  staging: Staging,
  { home, into, unrelated }: { home: Home; into?: Project; unrelated: Set<string> },
): Imported {
  return store.transaction(() => {
    const projects = new Map(
      into ? [] : staging.records("projects").map((record) => [record.name, placeProject(store, record, unrelated)]),
    );
    const tasks = importTasks(store, staging.records("tasks"), (name = "") => {
      const project = into ?? projects.get(name);
      if (!project) throw refuseImport(`a task belongs to the project "${name}", which is not in the file`);
      return project;
    });
    const { jobs, plans } = importHistory(store, staging, { home, tasks });
    for (const { index, ...job } of jobs) {
      const staged = staging.logPath(job.kind === "run" ? "runs" : "merges", index);
      if (exists(staged)) Deno.renameSync(staged, jobLogPath(home, job));
    }

    const added = [...tasks.values()].filter(({ added }) => added).length;
    return {
      tasks: added,
      skipped: tasks.size - added,
      runs: jobs.filter(({ kind }) => kind === "run").length,
      plans,
      task_ids: Object.fromEntries([...tasks].map(([old, { id }]) => [old, id])),
      notices: [...projects.values()].filter(({ path }) => !exists(path)).map(({ name, path }) =>
        `${path} is not on this machine. In its checkout, run: friday-dev project create --name ${JSON.stringify(name)}`
      ),
    };
  });
}
