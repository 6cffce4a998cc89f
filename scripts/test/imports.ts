import { join, relative } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { deno, filesUnder, ROOT, scratchFolder } from "../shell.ts";

/** The folders of src, from the top. A folder may import from its own row and from the rows above it. */
const LAYERS = [
  ["model"],
  ["parse"],
  ["sdk"],
  ["system"],
  ["config"],
  ["store"],
  ["app.ts"],
  ["git"],
  ["sandbox"],
  ["toolbox"],
  ["agents"],
  ["executor"],
  ["workspaces"],
  ["lifecycle"],
  ["review", "landing", "plans", "triggers", "cluster"],
  ["operations"],
  ["web"],
  ["mcp", "http"],
  ["cli"],
  ["dashboard", "vscode"],
];
/** Neither imports the other. */
const SERVERS = ["mcp", "http"];
/** They run in a browser or an editor, and reach the rest through the API. */
const CLIENTS = ["dashboard", "vscode"];
const MCP_SDK_USERS = ["mcp", "toolbox"];

/** `from` is a path in the checkout. `to` is one too, or a package as the import spells it. */
export interface Import {
  from: string;
  to: string;
  typeOnly: boolean;
}

const folderOf = (path: string): string => /^src\/([^/]+)/.exec(path)?.[1] ?? "";
const rankOf = (path: string): number => LAYERS.findIndex((row) => row.includes(folderOf(path)));
const isStatic = (path: string): boolean => path.endsWith(".static.ts");

/** Why the import is not allowed, or null if it is. */
export function importProblem({ from, to, typeOnly }: Import): string | null {
  const [source, target] = [folderOf(from), folderOf(to)];
  if (rankOf(from) < 0) return "its folder is in no layer";
  if (to.startsWith("@modelcontextprotocol/") && !MCP_SDK_USERS.includes(source)) {
    return `only ${MCP_SDK_USERS.join(" and ")} use the MCP SDK`;
  }
  if (/^(scripts|tests)\//.test(to)) return "the product does not depend on its scripts or tests";
  if (to === "src/store/lifecycle.ts" && !typeOnly && !/^src\/(store|lifecycle\/transitions)\//.test(from)) {
    return "only lifecycle/transitions changes where a task stands";
  }
  if (target === "" || target === source) return null;
  if (SERVERS.includes(source) && SERVERS.includes(target)) return `${source} does not import ${target}`;
  if (CLIENTS.includes(source) && !isStatic(from)) {
    return typeOnly || target === "model" ? null : `${source} imports only types and model`;
  }
  // The server embeds a client's built files, which the bundle holds as plain data.
  if (CLIENTS.includes(target) && isStatic(to)) return null;
  return rankOf(to) > rankOf(from) ? `${target} is below ${source}` : null;
}

interface Graph {
  modules: { specifier: string; dependencies?: { specifier: string; code?: object }[] }[];
}

/** The imports of every TypeScript file under `root`/src, static and dynamic, as Deno's own parser finds them. */
export async function findImports(root: string): Promise<Import[]> {
  using scratch = scratchFolder();
  const files = filesUnder(join(root, "src")).filter((path) => /\.tsx?$/.test(path)).map((path) =>
    pathToFileURL(path).href
  );
  const entry = join(scratch.path, "all.ts");
  Deno.writeTextFileSync(entry, files.map((url) => `import ${JSON.stringify(url)};`).join("\n"));
  const { modules }: Graph = JSON.parse(await deno(["info", "--json", "--config", join(ROOT, "deno.json"), entry]));
  const local = (url: string | URL): string => relative(root, fileURLToPath(url));
  return modules.filter((module) => files.includes(module.specifier)).flatMap((module) =>
    (module.dependencies ?? []).map(({ specifier, code }) => ({
      from: local(module.specifier),
      to: specifier.startsWith(".") ? local(new URL(specifier, module.specifier)) : specifier,
      typeOnly: code === undefined,
    }))
  );
}

export async function checkImports(root = ROOT): Promise<void> {
  const problems = (await findImports(root)).flatMap((found) => {
    const problem = importProblem(found);
    return problem === null ? [] : [`${found.from} imports ${found.to}: ${problem}.`];
  });
  if (problems.length > 0) throw new Error(problems.join("\n"));
}
