/** Shows changed files in VS Code's diff editor. */
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import type { ChangedFile } from "../../common/chat";
import { countLines, linesOf } from "../../common/diff";
import { fileColumn, focusFileColumn } from "../columns";
import { alwaysText, type Side } from "./documents";

export function changedFile({ path, kind, diff, withheld }: p.FileChange): ChangedFile {
  return { path, kind, withheld, lines: countLines(linesOf(diff)) };
}

export async function showDiff(left: vscode.Uri, right: vscode.Uri, title: string): Promise<void> {
  await vscode.commands.executeCommand("vscode.diff", left, right, title, { viewColumn: fileColumn() });
}

/** VS Code leaves out a file that it cannot read as text, so such a file shows a sentence. */
export async function showDiffs(
  changes: p.FileChange[],
  uriOf: (path: string, side: Side) => vscode.Uri,
  title: string,
): Promise<void> {
  const files = changes.map(({ path, kind }) => [
    uriOf(path, "after"),
    kind === "add" ? undefined : alwaysText(uriOf(path, "before")),
    kind === "delete" ? undefined : alwaysText(uriOf(path, "after")),
  ]);
  await focusFileColumn();
  await vscode.commands.executeCommand("vscode.changes", title, files);
}
