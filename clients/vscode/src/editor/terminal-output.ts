/**
 * Reads the active terminal through VS Code's copy commands. The stable API has no selection, and its stream of a
 * command's output loses that of a quick command.
 */
import * as vscode from "vscode";

import type { FileAttachment } from "../../common/chat";
import { confirm } from "../notify";

const KEPT_CHARS = 50_000;

export async function terminalSelection(): Promise<FileAttachment> {
  const text = await copied("workbench.action.terminal.copySelection");
  if (!text) throw new Error("Select some text in a terminal first.");
  return attachmentOf("Terminal selection", text);
}

export async function lastTerminalCommand(): Promise<FileAttachment> {
  const text = await copied("workbench.action.terminal.copyLastCommandAndLastCommandOutput");
  if (!text) throw new Error("VS Code knows of no finished command in this terminal. Select the output, and add that.");
  return attachmentOf("Terminal output", text);
}

/** An extension can read and restore only the clipboard's text, and cannot tell an image from nothing. */
async function copied(command: string): Promise<string> {
  if (!vscode.window.activeTerminal) throw new Error("No terminal is open.");
  const { clipboard } = vscode.env;
  const before = await clipboard.readText();
  const detail = "VS Code passes a terminal's text through the clipboard. If an image is there, paste it first.";
  if (!before && !(await confirm("Replace what is in the clipboard?", detail, "Replace"))) {
    throw new vscode.CancellationError();
  }
  try {
    if (before) await clipboard.writeText("");
    await vscode.commands.executeCommand(command);
    return (await clipboard.readText()).trimEnd();
  } finally {
    if (before) await clipboard.writeText(before); // Otherwise the text stays, so that the next use need not ask.
  }
}

/** Of a long output, the end says most. */
function attachmentOf(path: string, whole: string): FileAttachment {
  const end = Array.from(whole).slice(-KEPT_CHARS).join("");
  return { type: "file", path, text: end === whole ? whole : `[The start is left out.]\n${end}` };
}
