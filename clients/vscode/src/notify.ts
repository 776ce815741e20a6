import { ConnectionError } from "hostler-client";
import * as vscode from "vscode";

import { messageOf } from "../common/bridge";
import { UntrustedError } from "./server/server";

const LISTED_LINES = 12;

/** A notification turns `[text](command:...)` into a link, and a picker `$(date)` into an icon. */
export function inert(text: string): string {
  return text.replace(/[\]$](?=\()/g, "$&\u200b");
}

export function reportError(error: unknown): void {
  if (error instanceof vscode.CancellationError) return;
  const show = (...buttons: string[]) => vscode.window.showErrorMessage(inert(messageOf(error)), ...buttons);
  const offer = (button: string, command: string) =>
    show(button).then((chosen) => chosen && vscode.commands.executeCommand(command));
  if (error instanceof UntrustedError) void offer("Manage Trust", "hostler.manageTrust");
  else if (error instanceof ConnectionError) void offer("Open Setup", "hostler.showSetup");
  else void show();
}

export function shortList(lines: string[]): string[] {
  const rest = lines.length - LISTED_LINES;
  return rest > 0 ? [...lines.slice(0, LISTED_LINES), `… and ${rest.toLocaleString("en")} more`] : lines;
}

/** Its set-up command can take minutes, so the user can cancel it. */
export function whileMakingWorktree<T>(make: (signal: AbortSignal) => Promise<T>): Thenable<T> {
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: "Setting up the worktree…",
    cancellable: true,
  };
  return vscode.window.withProgress(options, (_, token) => {
    const making = new AbortController();
    token.onCancellationRequested(() => making.abort(new vscode.CancellationError()));
    return make(making.signal);
  });
}

export async function confirm(message: string, detail: string, button: string): Promise<boolean> {
  return (await vscode.window.showWarningMessage(message, { modal: true, detail }, button)) === button;
}
