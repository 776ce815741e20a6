/** Keeps chats in one editor group, and what they open in another. */
import * as vscode from "vscode";

export const CHAT_VIEW = "hostler.chat";

function isChat({ input }: vscode.Tab): boolean {
  return input instanceof vscode.TabInputWebview && input.viewType.endsWith(CHAT_VIEW);
}

function holdsChat(group: vscode.TabGroup): boolean {
  return group.tabs.some(isChat);
}

/** The chats' group is locked, or the next file from the Explorer would open on top of them. */
export function lockChatGroup(): void {
  void vscode.commands.executeCommand("workbench.action.lockEditorGroup");
}

/** VS Code keeps the last group open when it is empty, so it must be unlocked to take files again. */
export function unlockWhenEmpty(): vscode.Disposable {
  return vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
    if (closed.some(isChat) && vscode.window.tabGroups.activeTabGroup.tabs.length === 0) {
      void vscode.commands.executeCommand("workbench.action.unlockEditorGroup");
    }
  });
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
