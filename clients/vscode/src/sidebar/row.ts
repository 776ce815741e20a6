import * as vscode from "vscode";

/** A row of the tree, and the argument of its commands. */
export interface Row {
  item: vscode.TreeItem & { id: string };
  /** Called only while the row is expanded. */
  children?: () => Row[];
  agentId?: string;
  sessionId?: string;
}

/** A row that only says something, or that runs a command when it is clicked. */
export function noteRow(id: string, label: string, icon: string, command?: string): Row {
  const click = command ? { command, title: label } : undefined;
  return { item: { id, label, tooltip: label, iconPath: new vscode.ThemeIcon(icon), command: click } };
}
