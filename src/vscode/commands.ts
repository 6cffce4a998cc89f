import * as vscode from "vscode";
import type { Board } from "./board.ts";
import { showChanges, showTask } from "./documents.ts";
import type { Logs } from "./logs.ts";
import type { CommandName } from "./manifest.ts";
import { answer, pickAgent, pickFolder, pickRun, pickTask } from "./pickers.ts";
import { plain } from "./plain.ts";
import { openFolders } from "./settings.ts";

/** What a command acts on. From the palette there is nothing, and the person is asked. */
export interface Target {
  taskId?: number;
  runId?: number;
}

export interface Workbench {
  board: Board;
  logs: Logs;
}

async function taskOf({ board }: Workbench, target: Target): Promise<number> {
  return target.taskId ?? await pickTask(board);
}

async function runOf(bench: Workbench, target: Target): Promise<{ task_id: number; run_id?: number }> {
  const task_id = await taskOf(bench, target);
  return { task_id, run_id: target.runId ?? await pickRun(bench.board.server, task_id) };
}

function ask(prompt: string, { required = true } = {}): Promise<string> {
  const validateInput = (text: string): string | undefined => required && !text.trim() ? "Type something." : undefined;
  return answer(vscode.window.showInputBox({ prompt, placeHolder: prompt, ignoreFocusOut: true, validateInput }));
}

async function runAgent(bench: Workbench, target: Target): Promise<void> {
  const { server } = bench.board;
  const { task_id, run_id } = await runOf(bench, target);
  const { project, runs } = await server.call("get_task", { task_id });
  const choice = await pickAgent(server, project);
  const message = runs.length > 0 ? await ask("A follow-up for the agent (optional)", { required: false }) : undefined;
  const run = await server.call("run_agent", { task_id, run_id, ...choice, message }, openFolders()[0]?.uri.fsPath);
  for (const notice of run.notices ?? []) void vscode.window.showWarningMessage(plain(notice));
  await bench.logs.follow(task_id, run.id);
}

/** Every command of the manifest. The board is connected when one runs. */
export const COMMANDS: Record<CommandName, (bench: Workbench, target: Target) => Promise<unknown>> = {
  async createTask(bench) {
    const folder = await pickFolder();
    const title = await ask("The task's title");
    const description = await ask("What to do, and how to tell that it is done (optional)", { required: false });
    const { id } = await bench.board.server.call("create_task", { title, description }, folder);
    const run = await vscode.window.showInformationMessage(plain(`Created task ${id}: ${title}`), "Run Agent");
    if (run) await runAgent(bench, { taskId: id });
  },
  runAgent,
  viewTasks: async () => await vscode.commands.executeCommand("friday-dev.tasks.focus"),
  async openDashboard({ board }) {
    const link = vscode.Uri.parse(await board.server.signInLink(openFolders()[0]?.uri.fsPath));
    // code-server would send a loopback link through a proxy path, without its sign-in code. It leaves this spelling of
    // the address alone, and the browser reads it as the same.
    const direct = link.with({ authority: link.authority.replace("127.0.0.1", "127.1") });
    const survives = (await vscode.env.asExternalUri(link)).fragment === link.fragment;
    await vscode.env.openExternal(survives ? link : direct);
  },
  showTask: async (bench, target) => showTask(await taskOf(bench, target)),
  async showLogs(bench, target) {
    const { task_id, run_id } = await runOf(bench, target);
    await bench.logs.follow(task_id, run_id);
  },
  async showChanges(bench, target) {
    const { task_id, run_id } = await runOf(bench, target);
    await showChanges(bench.board.server, task_id, run_id);
  },
  stopAgent: async (bench, target) => bench.board.server.call("stop_agent", { task_id: await taskOf(bench, target) }),
  async mergeTask(bench, target) {
    const run = await runOf(bench, target);
    await answer(vscode.window.showInformationMessage(`Merge task ${run.task_id}?`, { modal: true }, "Merge"));
    const progress = { location: vscode.ProgressLocation.Notification, title: `Merging task ${run.task_id}` };
    const merged = await vscode.window.withProgress(progress, () => bench.board.server.call("merge_task", run));
    const how = "commit" in merged && merged.already_merged ? "was already" : "is";
    void vscode.window.showInformationMessage(plain(`Task ${run.task_id} ${how} merged into ${merged.branch}.`));
  },
};
