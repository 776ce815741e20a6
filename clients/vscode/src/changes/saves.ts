import * as vscode from "vscode";

import type { Server } from "../server/server";

/** Tells the server of the user's own changes to files, so that no turn claims them and no revert undoes them. */
export function reportSaves(server: Server): vscode.Disposable {
  const report = (uris: readonly vscode.Uri[]) => {
    const paths = uris.filter(({ scheme }) => scheme === "file").map(({ fsPath }) => fsPath);
    // The status bar already shows a server that is not running, so a save adds no error of its own.
    if (paths.length) server.workspaceSaved({ paths }).catch(() => undefined);
  };
  const { workspace } = vscode;
  return vscode.Disposable.from(
    workspace.onDidSaveTextDocument(({ uri }) => report([uri])),
    workspace.onDidSaveNotebookDocument(({ uri }) => report([uri])),
    workspace.onDidCreateFiles(({ files }) => report(files)),
    workspace.onDidDeleteFiles(({ files }) => report(files)),
    workspace.onDidRenameFiles(({ files }) => report(files.flatMap(({ oldUri, newUri }) => [oldUri, newUri]))),
  );
}
