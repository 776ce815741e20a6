import { ConnectionError } from "hostler-client";
import * as vscode from "vscode";

import { messageOf } from "../common/bridge";
import { UntrustedError } from "./server/server";

/** A notification turns `[text](command:...)` into a link, and a picker `$(date)` into an icon. */
export function inert(text: string): string {
  return text.replace(/[\]$](?=\()/g, "$&\u200b");
}

export function reportError(error: unknown): void {
  const show = (...buttons: string[]) => vscode.window.showErrorMessage(inert(messageOf(error)), ...buttons);
  const offer = (button: string, command: string) =>
    show(button).then((chosen) => chosen && vscode.commands.executeCommand(command));
  if (error instanceof UntrustedError) void offer("Manage Trust", "hostler.manageTrust");
  else if (error instanceof ConnectionError) void offer("Open Setup", "hostler.showSetup");
  else void show();
}

export async function confirm(message: string, detail: string, button: string): Promise<boolean> {
  return (await vscode.window.showWarningMessage(message, { modal: true, detail }, button)) === button;
}
