import * as vscode from "vscode";

import { plural } from "../../common/format";
import { fileColumn } from "../columns";
import type { Services } from "../services";

export async function importAgents({ server, documents }: Services): Promise<void> {
  await server.ready();
  const path = server.remote
    ? await vscode.window.showInputBox({
        prompt: "The path of a Wardian state file on the server",
        ignoreFocusOut: true,
      })
    : (await vscode.window.showOpenDialog({ title: "Import a Wardian state file", filters: { JSON: ["json"] } }))?.[0]
        ?.fsPath;
  if (!path) return;
  const { agents, problems } = await server.configImport({ path });
  const imported = `Imported ${plural(agents.length, "agent")}`;
  if (problems.length === 0) return void vscode.window.showInformationMessage(`${imported}.`);
  if (
    await vscode.window.showWarningMessage(`${imported}, with ${plural(problems.length, "problem")}.`, "Show Problems")
  ) {
    const report = problems.map((problem) => `${problem.path || path}: ${problem.message}\n`).join("");
    await vscode.window.showTextDocument(documents.ofText("Import problems.txt", report), { viewColumn: fileColumn() });
  }
}
