/** Relates the window's folders to the server's paths. */
import { isAbsolute, relative, resolve, sep } from "node:path";
import * as vscode from "vscode";

import type { Server } from "./server/server";

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

export function isInWindow(server: Server, path: string): boolean {
  return server.remote || (vscode.workspace.workspaceFolders ?? []).some(({ uri }) => isInside(uri.fsPath, path));
}

export function localUri(server: Server, folder: string, path: string): vscode.Uri {
  if (server.remote) throw new Error(`${path} is on the server's machine, in ${folder}. Open it there.`);
  return vscode.Uri.file(resolve(folder, path));
}

export async function browseFolder(): Promise<string | undefined> {
  const options = { canSelectFiles: false, canSelectFolders: true, title: "The agent's workspace" };
  return (await vscode.window.showOpenDialog(options))?.[0]?.fsPath;
}

/** The folder for a new agent. It asks only when there is a choice. */
export async function chooseWorkspace(server: Server): Promise<string | undefined> {
  if (server.remote) {
    const prompt = "The workspace's absolute path on the server";
    const typed = await vscode.window.showInputBox({ prompt, ignoreFocusOut: true });
    return typed?.trim().replace(/(?<=.)\/+$/, ""); // As the server stores it, or the folder's agent is not found.
  }
  const [first, second] = vscode.workspace.workspaceFolders ?? [];
  if (!first) return browseFolder();
  return (second ? await vscode.window.showWorkspaceFolderPick() : first)?.uri.fsPath;
}
