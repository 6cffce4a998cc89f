import type { App } from "../app.ts";
import type { Trigger } from "../config/sections/triggers.ts";
import { messageOf } from "../model/errors.ts";
import { listProjects } from "../store/projects.ts";

export interface NamedTrigger extends Trigger {
  name: string;
  /** Unique, though two projects may use one name. */
  id: string;
}

/** The triggers of the home config and of each trusted project, as they stand now. */
export function listTriggers(app: App, onProblem: (problem: string) => void): NamedTrigger[] {
  const own = app.settings().config.triggers;
  const ofProjects = listProjects(app.store).flatMap((project) => {
    try {
      // A project's settings include the home's. Its own triggers start runs in that project alone.
      return Object.entries(app.settings(project.path).config.triggers)
        .filter(([name]) => !Object.hasOwn(own, name))
        .map(([name, trigger]) => ({ ...trigger, name, id: `${project.name}/${name}`, project: project.name }));
    } catch (error) {
      onProblem(`The triggers of ${project.name} are not in use: ${messageOf(error)}`);
      return [];
    }
  });
  return [...Object.entries(own).map(([name, trigger]) => ({ ...trigger, name, id: name })), ...ofProjects];
}
