import * as vscode from "vscode";
import { messageOf } from "../model/errors.ts";
import { Board } from "./board.ts";
import { COMMANDS, type Target, type Workbench } from "./commands.ts";
import { serveDocuments } from "./documents.ts";
import { Logs } from "./logs.ts";
import { offerMcpServer } from "./mcp.ts";
import { plain } from "./plain.ts";
import { MissingProgram, Server } from "./server.ts";
import { readSettings } from "./settings.ts";
import { showStatus } from "./status.ts";
import { showTree } from "./tree.ts";

/** The extension is switched off in the settings. */
class Disabled extends Error {}

async function report(error: unknown): Promise<void> {
  if (error instanceof vscode.CancellationError) return;
  const actions = error instanceof MissingProgram || error instanceof Disabled ? ["Open Settings"] : [];
  if (await vscode.window.showErrorMessage(plain(messageOf(error)), ...actions)) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "friday-dev");
  }
}

/** Sets up all that the settings ask for. Null if the extension is switched off. */
function start(): (Workbench & vscode.Disposable) | null {
  const { enabled, autoStart, serverPath } = readSettings();
  if (!enabled) return null;
  const board = new Board(new Server(serverPath));
  const logs = new Logs(board.server);
  const parts = [
    board,
    logs,
    showTree(board),
    showStatus(board),
    serveDocuments(board),
    vscode.workspace.onDidChangeWorkspaceFolders(() => board.refresh()),
  ];
  if (autoStart) board.connect().catch(report);
  return { board, logs, dispose: () => parts.forEach((part) => part.dispose()) };
}

export function activate({ subscriptions }: vscode.ExtensionContext): void {
  let bench = start();
  const commands = Object.entries(COMMANDS).map(([name, command]) =>
    vscode.commands.registerCommand(`friday-dev.${name}`, async (target?: Target) => {
      try {
        if (!bench) throw new Disabled("Friday Dev is switched off. Turn on friday-dev.enabled in the settings.");
        await bench.board.connect();
        await command(bench, target ?? {});
      } catch (error) {
        await report(error);
      }
    })
  );
  const changed = new vscode.EventEmitter<void>();
  const settings = vscode.workspace.onDidChangeConfiguration((change) => {
    if (!change.affectsConfiguration("friday-dev")) return;
    bench?.dispose();
    bench = start();
    changed.fire();
  });
  subscriptions.push(...commands, settings, changed, offerMcpServer(changed.event), {
    dispose: () => bench?.dispose(),
  });
}
