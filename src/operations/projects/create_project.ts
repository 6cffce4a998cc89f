import * as z from "zod";
import { FridayError } from "../../model/errors.ts";
import { ensureProject, foldProject, getProject, projectAt, projectNamed } from "../../store/projects.ts";
import { exists } from "../../system/files.ts";
import { expandPath } from "../../system/home.ts";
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
    const { findRepository } = await import("../../git/repository.ts");
    const repository = await findRepository(expandPath(path, env, cwd));
    if (name === undefined) return ensureProject(store, repository);
    return store.transaction(() => {
      const [here, namesake] = [projectAt(store, repository), projectNamed(store, name)];
      if (namesake && namesake.id !== here?.id) {
        if (exists(namesake.path)) {
          throw new FridayError("conflict", `The name "${name}" belongs to ${namesake.path}. Choose another name.`);
        }
        // Its folder is gone, so it has moved here.
        if (here) foldProject(store, namesake, here);
      }
      store.update("projects", (here ?? namesake ?? ensureProject(store, repository)).id, { name, path: repository });
      return getProject(store, name);
    });
  },
});
