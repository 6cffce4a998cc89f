const PACKAGE = "friday_agent_sdk";
const folder = new URL(`python/${PACKAGE}/`, import.meta.url);

/** The Python SDK: each file's text, by its path from a folder on `sys.path`. */
export const PYTHON_FILES: Record<string, string> = Object.fromEntries(
  [...Deno.readDirSync(folder)].filter(({ isFile }) => isFile).map(({ name }) => name).sort()
    .map((name) => [`${PACKAGE}/${name}`, Deno.readTextFileSync(new URL(name, folder))]),
);
