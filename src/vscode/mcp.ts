import * as vscode from "vscode";
import { VERSION } from "../model/version.ts";
import { MCP_PROVIDER } from "./manifest.ts";

/** Offers `program --mcp` to the editor's chat. Editors without this API have a config file for it instead. */
export function offerMcpServer(program: string): vscode.Disposable | undefined {
  return vscode.lm.registerMcpServerDefinitionProvider?.(MCP_PROVIDER, {
    provideMcpServerDefinitions:
      () => [new vscode.McpStdioServerDefinition("Friday Dev", program, ["--mcp"], {}, VERSION)],
  });
}
