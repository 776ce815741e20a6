import { ConnectionError, HostlerError } from "hostler-client";
import * as vscode from "vscode";

import { messageOf } from "../common/bridge";
import { capitalized } from "../common/format";
import { splitMessage, withLabels } from "../common/messages";
import { UntrustedError } from "./server/server";

const LISTED_LINES = 12;

/** A notification turns `[text](command:...)` into a link, and a picker `$(date)` into an icon. */
export function inert(text: string): string {
  return text.replace(/[\]$](?=\()/g, "$&\u200b");
}

/** Shows an error's first line, with a button for what to do next and one for the rest. */
export function reportError(error: unknown): void {
  if (error instanceof vscode.CancellationError) return;
  const { summary, details } = splitMessage(withLabels(describe(error)));
  const remedy = remedyFor(error);
  const buttons = [remedy?.button, details && "Show Details"].filter((button) => button !== undefined);
  void vscode.window.showErrorMessage(inert(summary), ...buttons).then(async (chosen) => {
    if (remedy && chosen === remedy.button) await vscode.commands.executeCommand(remedy.command);
    else if (chosen) await vscode.window.showErrorMessage(summary, { modal: true, detail: details });
  });
}

/** A problem's path is a JSON Pointer, which people read more easily as words. */
function describe(error: unknown): string {
  const problems = (error instanceof HostlerError && error.data?.problems) || [];
  const lines = problems.map(({ path, message }) => {
    const field = capitalized(path.replace(/[/_]/g, " ").trim());
    return field ? `${field}: ${message}` : message;
  });
  return lines.join("\n") || messageOf(error);
}

function remedyFor(error: unknown): { button: string; command: string } | undefined {
  if (error instanceof UntrustedError) return { button: "Manage Trust", command: "hostler.manageTrust" };
  const type = error instanceof HostlerError && error.type;
  if (error instanceof ConnectionError || type === "provider_not_installed") {
    return { button: "Open Setup", command: "hostler.showSetup" };
  }
  return undefined;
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
