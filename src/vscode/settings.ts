/// <reference types="@types/vscode" />
import { homedir } from "node:os";
import * as vscode from "vscode";

export interface Settings {
  enabled: boolean;
  autoStart: boolean;
  serverPath: string;
  mcpEnabled: boolean;
}

export function readSettings(): Settings {
  const settings = vscode.workspace.getConfiguration("friday-dev");
  return {
    enabled: settings.get("enabled", true),
    autoStart: settings.get("autoStart", true),
    // The manifest gives this one machine scope, so that a repository cannot choose a program to run.
    serverPath: (settings.get("serverPath", "").trim() || "friday-dev").replace(/^~(?=[/\\])/, () => homedir()),
    mcpEnabled: settings.get("mcpEnabled", true),
  };
}

/** The open folders that are on disk. */
export function openFolders(): vscode.WorkspaceFolder[] {
  return (vscode.workspace.workspaceFolders ?? []).filter((folder) => folder.uri.scheme === "file");
}
