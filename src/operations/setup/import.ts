import * as z from "zod";
import { FridayError } from "../../model/errors.ts";
import { expandPath } from "../../system/home.ts";
import { chooseProject } from "../choose_project.ts";
import * as field from "../fields.ts";
import { operation } from "../operation.ts";

export default operation({
  name: "import",
  title: "Import",
  description: "Add tasks from an export, GitHub or Task Master. " +
    "It reads the output of `export` or of `gh issue list --json`, or a Task Master `tasks.json`. It adds all " +
    "or nothing, gives new ids and renumbers the links. Tasks that an earlier import added are skipped.",
  audience: "person",
  input: z.object({
    file: field.path.optional().describe("Default: standard input"),
    project: field.path.optional().describe("Where the tasks go. Default: an export's own projects, else this one"),
  }),
  command: {
    words: "import",
    positionals: ["file"],
    examples: [
      "import backup.json",
      "import .taskmaster/tasks/tasks.json",
      "import <(gh issue list --limit 1000 --json number,title,body,state,labels,url)",
    ],
  },
  async handler({ file = "-", project }, context) {
    const { app, cwd } = context;
    if (file === "-" && Deno.stdin.isTerminal()) {
      throw new FridayError("invalid", "Name the file to import, or pipe it in.");
    }
    const [{ parseArchive }, { ARCHIVE_BYTES }, { importArchive }, { readInput }] = await Promise.all([
      import("./formats/mod.ts"),
      import("../../store/archive.ts"),
      import("../../store/import.ts"),
      import("../../system/input.ts"),
    ]);
    const text = await readInput(file === "-" ? file : expandPath(file, app.env, cwd), ARCHIVE_BYTES);
    const { source, archive } = parseArchive(file === "-" ? "standard input" : file, text);
    const into = project !== undefined || source !== "friday-dev" ? await chooseProject(project, context) : undefined;
    app.settings(into?.path);
    return { source, ...importArchive(app.store, app.masker.value(archive), { home: app.home, into }) };
  },
});
