import * as z from "zod";
import { FridayError } from "../../model/errors.ts";
import { foldProject, getProject, landmarksOf, moveProject, projectAt, projectNamed } from "../../store/projects.ts";
import { exists } from "../../system/files.ts";
import { expandPath } from "../../system/home.ts";
import { openProject } from "../choose_project.ts";
import * as field from "../fields.ts";
import { operation } from "../operation.ts";

export default operation({
  name: "create_project",
  title: "Create project",
  description: "Add a git repository as a project, or rename it. The open repository becomes one on its first task.",
  audience: "model",
  hints: { idempotent: true },
  input: z.object({
    path: field.path.default(".").describe("A folder in the repository"),
    name: field.name.regex(/^(?!list$)[^/\\]+$/, 'must not hold a slash or be "list"').optional()
      .describe("Default: the folder's name"),
  }),
  command: { words: "project create", positionals: ["path"], examples: ["project create ~/code/app --name app"] },
  async handler({ path, name }, { app: { store, env }, cwd }) {
    const { findRepository, sharesHistory } = await import("../../git/repository.ts");
    const repository = await findRepository(expandPath(path, env, cwd));
    const namesake = name === undefined ? undefined : projectNamed(store, name);
    if (namesake && namesake.path !== repository) {
      if (exists(namesake.path)) {
        throw new FridayError("conflict", `The name "${name}" belongs to ${namesake.path}. Choose another name.`);
      }
      // Its folder is gone, so it may have moved here.
      if (!await sharesHistory(repository, landmarksOf(store, namesake))) {
        throw new FridayError(
          "conflict",
          `The name "${name}" belongs to the project that was at ${namesake.path}, and the history of ${repository} is ` +
            "unrelated to it. Choose another name or, if this is a shallow clone of it, fetch the rest first.",
        );
      }
    }
    const project = namesake ?? await openProject(store, repository);
    return store.transaction(() => {
      const here = projectAt(store, repository) ?? project;
      if (here.id !== project.id) foldProject(store, project, here);
      moveProject(store, here, { name: name ?? here.name, path: repository });
      return getProject(store, name ?? here.name);
    });
  },
});
