import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { type Spawn, spawnTree } from "../../src/system/process.ts";
import { type Answer, PROGRAM, until, type World } from "../../tests/support/world.ts";
import { installNpmPackages, installOnce, toolPath } from "../tools/install.ts";
import { type Server, startServer } from "./client.ts";
import { runIn } from "./program.ts";
import { loadTasks, type Sample } from "./tasks.ts";

/** A task server, and how to ask it for the same things as the others. Lists give the tasks, each with its title. */
export interface Contender {
  name: string;
  /** Starts it on stdio, as npm would. */
  spawn: Spawn;
  load(tasks: Sample[]): Promise<void>;
  create(server: Server, task: Sample): Promise<Answer>;
  list(server: Server): Promise<Answer[]>;
  inProgress(server: Server, limit: number): Promise<Answer[]>;
  search?(server: Server, query: string, limit: number): Promise<Answer[]>;
  /** What its command for listing tasks prints. */
  printList?(): Promise<string>;
}

const PACKAGES = [
  "vibe-kanban@0.0.71",
  "@allpepper/task-orchestrator@3.3.3",
  "@oven/bun-linux-x64@1.5.0",
  "@stevestomp/ohno-mcp@0.20.0",
  "@stevestomp/ohno-cli@0.20.0",
];

/** Installs the peers, and gives the folders that hold their commands and those commands' runtimes. */
export async function installPeers(): Promise<{ bin: string; path: string }> {
  const fill = (folder: string): Promise<void> => installNpmPackages(folder, ["--ignore-scripts", ...PACKAGES]);
  const modules = join(await installOnce("peers", PACKAGES, fill), "node_modules");
  const runtimes = [dirname(await toolPath("node")), join(modules, "@oven/bun-linux-x64/bin")];
  return { bin: join(modules, ".bin"), path: runtimes.join(":") };
}

export function fridayDev(world: World): Contender {
  const list = async (server: Server, filter: object): Promise<Answer[]> =>
    (await server.call("list_tasks", filter)).tasks;
  return {
    name: "friday-dev",
    spawn: { command: PROGRAM, args: ["--mcp"], cwd: world.repo, env: world.env },
    load: (tasks) => loadTasks(world, tasks),
    create: (server, { title, description }) => server.call("create_task", { title, description }),
    list: (server) => list(server, {}),
    inProgress: (server, limit) => list(server, { status: "in_progress", limit }),
    search: (server, query, limit) => list(server, { query, limit }),
    printList: () => runIn(world, PROGRAM, ["task", "list"]),
  };
}

function taskOrchestrator(spawn: Spawn): Contender {
  const containerType = "task";
  const create: Contender["create"] = async (server, { title, description: summary }) => {
    const fields = { title, summary, priority: "MEDIUM", complexity: 3 };
    return (await server.call("manage_container", { operation: "create", containerType, ...fields })).data.task;
  };
  const list = async (server: Server, filter: object): Promise<Answer[]> =>
    (await server.call("query_container", { operation: "search", containerType, ...filter })).data.items;
  return {
    name: "task-orchestrator",
    spawn,
    async load(tasks) {
      await using server = await startServer(spawn);
      for (const task of tasks) {
        const { id } = await create(server, task);
        if (task.status === "in_progress") await server.call("advance", { containerType, id, version: 1 });
      }
    },
    create,
    list: (server) => list(server, {}),
    inProgress: (server, limit) => list(server, { status: "ACTIVE", limit }),
    search: (server, query, limit) => list(server, { query, limit }),
  };
}

async function ohno(world: World, spawn: Spawn): Promise<Contender> {
  const cli = (...args: string[]): Promise<string> =>
    runIn({ ...world, env: spawn.env }, join(dirname(spawn.command), "ohno"), args);
  await cli("init");
  return {
    name: "ohno",
    spawn,
    // Each of its own creates rewrites the whole file.
    load(tasks) {
      using database = new DatabaseSync(join(world.repo, ".ohno/tasks.db"));
      const insert = database.prepare(
        "INSERT INTO tasks (id, title, description, status, created_at, updated_at) VALUES (?, ?, ?, ?, ?5, ?5)",
      );
      database.exec("BEGIN");
      tasks.forEach(({ title, description, status }, index) => {
        insert.run(`task-${index}`, title, description, status, new Date(Date.now() + index).toISOString());
      });
      return Promise.resolve(database.exec("COMMIT"));
    },
    create: (server, { title, description }) => server.call("create_task", { title, description }),
    list: async (server) => (await server.call("get_tasks")).tasks,
    inProgress: async (server, limit) => (await server.call("get_tasks", { status: "in_progress", limit })).tasks,
    printList: () => cli("tasks"),
  };
}

/** Only its web server can make its database and a project. */
async function vibeKanbanProject(spawn: Spawn): Promise<string> {
  const port = "4848";
  await using web = spawnTree({ ...spawn, args: [], env: { ...spawn.env, PORT: port } });
  void web.read({ onStdout() {}, onStderr() {} });
  const body = JSON.stringify({ name: "app", git_repo_path: spawn.cwd, use_existing_repo: true });
  const request = { method: "POST", headers: { "content-type": "application/json" }, body };
  const response = await until(() => fetch(`http://127.0.0.1:${port}/api/projects`, request).catch(() => undefined));
  return (await response.json()).data.id;
}

async function vibeKanban(spawn: Spawn): Promise<Contender> {
  const project_id = await vibeKanbanProject(spawn);
  const create: Contender["create"] = (server, { title, description }) =>
    server.call("create_task", { project_id, title, description });
  const list = async (server: Server, filter: object): Promise<Answer[]> =>
    (await server.call("list_tasks", { project_id, ...filter })).tasks;
  return {
    name: "vibe-kanban",
    spawn,
    async load(tasks) {
      await using server = await startServer(spawn);
      for (const task of tasks) {
        const { task_id } = await create(server, task);
        if (task.status === "todo") continue;
        await server.call("update_task", { project_id, task_id, status: "inprogress" });
      }
    },
    create,
    list: (server) => list(server, {}),
    inProgress: (server, limit) => list(server, { status: "inprogress", limit }),
  };
}

/** The three peers, with empty stores in `world`. Call it only without a network: vibe-kanban reports its crashes. */
export async function openPeers(world: World): Promise<Contender[]> {
  const { bin, path } = await installPeers();
  const env = {
    HOME: world.userHome,
    PATH: `${path}:${world.env.PATH}`,
    TASK_ORCHESTRATOR_HOME: join(world.userHome, "orchestrator"),
  };
  const spawn = (name: string, ...args: string[]): Spawn => ({ command: join(bin, name), args, cwd: world.repo, env });
  return [
    await vibeKanban(spawn("vibe-kanban", "--mcp")),
    taskOrchestrator(spawn("task-orchestrator", "--stdio")),
    await ohno(world, spawn("ohno-mcp")),
  ];
}
