/** Relates the window's folders to the server's paths. */
import { realpathSync } from "node:fs";
import { isAbsolute, relative, resolve, sep } from "node:path";
import * as vscode from "vscode";

import type { Server } from "./server/server";

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

export function isInWindow(server: Server, path: string): boolean {
  return server.remote || windowPath(path) !== undefined;
}

/** The server resolves symbolic links and VS Code does not, so a file may have another path in the window. */
function windowPath(path: string): string | undefined {
  for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
    if (isInside(uri.fsPath, path)) return path;
    const real = realPath(uri.fsPath);
    if (isInside(real, path)) return resolve(uri.fsPath, relative(real, path));
  }
  return undefined;
}

export function isWindowFolder(path: string): boolean {
  return vscode.workspace.workspaceFolders?.some(({ uri }) => realPath(uri.fsPath) === realPath(path)) ?? false;
}

export function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return path;
  }
}

export function localUri(server: Server, folder: string, path: string): vscode.Uri {
  if (server.remote) throw new Error(`${path} is on the server's machine, in ${folder}. Open it there.`);
  const absolute = resolve(folder, path);
  return vscode.Uri.file(windowPath(absolute) ?? absolute);
}

export async function browseFolder(): Promise<string | undefined> {
  const options = { canSelectFiles: false, canSelectFolders: true, title: "The agent's workspace" };
  return (await vscode.window.showOpenDialog(options))?.[0]?.fsPath;
}

/** The folder for a new agent. It asks only when there is a choice. */
export async function chooseWorkspace(server: Server): Promise<string | undefined> {
  if (server.remote) {
    const prompt = "The workspace's absolute path on the server";
    return (await vscode.window.showInputBox({ prompt, ignoreFocusOut: true }))?.trim();
  }
  const [first, second] = vscode.workspace.workspaceFolders ?? [];
  if (!first) return browseFolder();
  return (second ? await vscode.window.showWorkspaceFolderPick({ ignoreFocusOut: true }) : first)?.uri.fsPath;
}
