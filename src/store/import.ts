import { join } from "node:path";
import type { Project } from "../model/project.ts";
import { exists, makeFolder } from "../system/files.ts";
import type { Home } from "../system/home.ts";
import type { Archive } from "./archive.ts";
import { importRuns } from "./import_runs.ts";
import { importTasks, refuseImport } from "./import_tasks.ts";
import { logPath } from "./log_file.ts";
import { ensureProject, projectAt, projectNamed } from "./projects.ts";
import type { Store } from "./store.ts";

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

/** Adds all of `archive` to the store, or none of it. Tasks go `into` one project, else into their own. */
export function importArchive(
  store: Store,
  archive: Archive,
  { home, into }: { home: Home; into?: Project },
): Imported {
  // Logs are written first, so that a full disk stops the import, and get their names once their runs have ids.
  const staging = Deno.makeTempDirSync({ dir: makeFolder(home.logs), prefix: "import-" });
  try {
    const logged = archive.runs.filter(({ log }) => log.length > 0);
    for (const { id, log } of logged) {
      Deno.writeTextFileSync(join(staging, String(id)), log.map((event) => `${JSON.stringify(event)}\n`).join(""), {
        mode: 0o600,
      });
    }
    const { projects, tasks, runIds, planIds } = store.transaction(() => {
      const projects = new Map(
        into ? [] : archive.projects.map((record) => [record.name, placeProject(store, record)]),
      );
      const tasks = importTasks(store, archive.tasks, (name = "") => {
        const project = into ?? projects.get(name);
        if (!project) throw refuseImport(`a task belongs to the project "${name}", which is not in the file`);
        return project;
      });
      return { projects, tasks, ...importRuns(store, archive, { home, tasks }) };
    });
    for (const { id } of logged) {
      const runId = runIds.get(id);
      if (runId !== undefined) Deno.renameSync(join(staging, String(id)), logPath(home, runId));
    }

    const added = [...tasks.values()].filter(({ added }) => added).length;
    return {
      tasks: added,
      skipped: tasks.size - added,
      runs: runIds.size,
      plans: planIds.size,
      task_ids: Object.fromEntries([...tasks].map(([old, { id }]) => [old, id])),
      notices: [...projects.values()].filter(({ path }) => !exists(path)).map(({ name, path }) =>
        `${path} is not on this machine. In its checkout, run: friday-dev project create --name ${JSON.stringify(name)}`
      ),
    };
  } finally {
    Deno.removeSync(staging, { recursive: true });
  }
}

/** The project at the same path; else its namesake, if the path is another machine's; else a new one. */
function placeProject(store: Store, { name, path, created_at }: Archive["projects"][number]): Project {
  const known = projectAt(store, path) ?? (exists(path) ? undefined : projectNamed(store, name));
  if (known) return known;
  const project = ensureProject(store, path, name);
  store.update("projects", project.id, { created_at });
  return project;
}
