import * as vscode from "vscode";
import { VERSION } from "../model/version.ts";
import { MCP_PROVIDER } from "./manifest.ts";
import { readSettings } from "./settings.ts";

/** Offers `friday-dev --mcp` to the editor's chat, while the settings allow. */
export function offerMcpServer(onSettingsChanged: vscode.Event<void>): vscode.Disposable {
  return vscode.lm.registerMcpServerDefinitionProvider(MCP_PROVIDER, {
    onDidChangeMcpServerDefinitions: onSettingsChanged,
    provideMcpServerDefinitions() {
      const { enabled, mcpEnabled, serverPath } = readSettings();
      if (!enabled || !mcpEnabled) return [];
      return [new vscode.McpStdioServerDefinition("Friday Dev", serverPath, ["--mcp"], {}, VERSION)];
    },
  });
}
