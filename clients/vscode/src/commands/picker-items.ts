import * as vscode from "vscode";

export function separator(label: string): vscode.QuickPickItem {
  return { label, kind: vscode.QuickPickItemKind.Separator };
}

/** The other items get a blank icon, so that all labels line up. */
export function checkMark(isCurrent: boolean): vscode.ThemeIcon {
  return new vscode.ThemeIcon(isCurrent ? "check" : "blank");
}
