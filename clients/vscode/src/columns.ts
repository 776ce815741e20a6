/** Keeps chats in one editor group, and what they open in another. */
import * as vscode from "vscode";

export const CHAT_VIEW = "hostler.chat";

function holdsChat(group: vscode.TabGroup): boolean {
  return group.tabs.some(({ input }) => input instanceof vscode.TabInputWebview && input.viewType.endsWith(CHAT_VIEW));
}

export function chatColumn(): vscode.ViewColumn {
  return vscode.window.tabGroups.all.find(holdsChat)?.viewColumn ?? vscode.ViewColumn.Beside;
}

export function fileColumn(): vscode.ViewColumn {
  return vscode.window.tabGroups.all.find((group) => !holdsChat(group))?.viewColumn ?? vscode.ViewColumn.Beside;
}

const ORDINALS = ["First", "Second", "Third", "Fourth", "Fifth", "Sixth", "Seventh", "Eighth"];

/** For the commands that take no column. */
export async function focusFileColumn(): Promise<void> {
  const ordinal = ORDINALS[fileColumn() - 1];
  await vscode.commands.executeCommand(`workbench.action.${ordinal ? `focus${ordinal}EditorGroup` : "newGroupRight"}`);
}
