import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import * as vscode from "vscode";

import { plural } from "../../common/format";
import { fileColumn } from "../columns";
import type { Services } from "../services";

export async function importAgents({ server, documents }: Services): Promise<void> {
  await server.ready();
  const path = await (server.remote ? askForPath() : choosePath());
  if (!path) return;
  const progress = { location: vscode.ProgressLocation.Window, title: "Importing agents" };
  const { agents, problems } = await vscode.window.withProgress(progress, () => server.configImport({ path }));
  const imported = `Imported ${plural(agents.length, "agent")}`;
  if (problems.length === 0) return void vscode.window.showInformationMessage(`${imported}.`);
  const report = problems.map(({ message }) => `${message}\n`).join("");
  const showReport = () =>
    vscode.window.showTextDocument(documents.ofText("Import problems.txt", report), { viewColumn: fileColumn() });
  void vscode.window
    .showWarningMessage(`${imported}, with ${plural(problems.length, "problem")}.`, "Show Problems")
    .then((chosen) => chosen && showReport());
}

function askForPath(): Thenable<string | undefined> {
  const prompt = "The path of a Wardian home or state file on the server";
  return vscode.window.showInputBox({ prompt, value: "~/.wardian", ignoreFocusOut: true });
}

/** On Windows and Linux a dialog takes either a folder or a file, so the user first says which. */
async function choosePath(): Promise<string | undefined> {
  const home = join(homedir(), ".wardian");
  const items: (vscode.QuickPickItem & { dialog?: vscode.OpenDialogOptions })[] = [
    ...(existsSync(home) ? [{ label: "Your Wardian home", description: home }] : []),
    {
      label: "Choose a Wardian Home…",
      dialog: { title: "The Wardian home", canSelectFiles: false, canSelectFolders: true },
    },
    { label: "Choose a State File…", dialog: { title: "The Wardian state file", filters: { JSON: ["json"] } } },
  ];
  const chosen = await vscode.window.showQuickPick(items, { placeHolder: "Import agents from…", ignoreFocusOut: true });
  if (!chosen?.dialog) return chosen && home;
  return (await vscode.window.showOpenDialog(chosen.dialog))?.[0]?.fsPath;
}
