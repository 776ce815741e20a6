/** Shows changed files in VS Code's diff editor. */
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import type { ChangedFile } from "../../common/chat";
import { countLines, linesOf } from "../../common/diff";
import { fileColumn, focusFileColumn } from "../columns";

export type Side = "before" | "after";

export function changedFile({ path, kind, diff, withheld }: p.FileChange): ChangedFile {
  return { path, kind, withheld, lines: countLines(linesOf(diff)) };
}

export async function showDiff(left: vscode.Uri, right: vscode.Uri, title: string): Promise<void> {
  await vscode.commands.executeCommand("vscode.diff", left, right, title, { viewColumn: fileColumn() });
}

export async function showDiffs(
  changes: p.FileChange[],
  uriOf: (path: string, side: Side) => vscode.Uri,
  title: string,
): Promise<void> {
  const shown = changes.filter(({ withheld }) => !withheld);
  const files = shown.map(({ path, kind }) => [
    uriOf(path, "after"),
    kind === "add" ? undefined : uriOf(path, "before"),
    kind === "delete" ? undefined : uriOf(path, "after"),
  ]);
  await focusFileColumn();
  await vscode.commands.executeCommand("vscode.changes", title, files);
}
