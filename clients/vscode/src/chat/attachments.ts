/** From the editor's files to a turn's input, and back. */
import { isUtf8 } from "node:buffer";
import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import type { Attachment, Draft, FileAttachment } from "../../common/chat";
import { imageTypeOf, textOf } from "../../common/format";
import { folderOf } from "../../common/sessions";
import { isInside, realPath } from "../folders";

export function attachmentOf(uri: vscode.Uri, selection?: vscode.Selection): FileAttachment {
  const path = vscode.workspace.asRelativePath(uri, false);
  return { type: "file", uri: uri.toString(), path, range: selection && rangeOf(selection) };
}

function rangeOf({ start, end, isEmpty }: vscode.Selection): p.LineRange | undefined {
  if (isEmpty) return undefined;
  return { start_line: start.line + 1, end_line: end.character === 0 ? end.line : end.line + 1 };
}

export async function inputOf({ text, attachments }: Draft, session: p.Session, remote: boolean): Promise<p.Input[]> {
  const parts = await Promise.all(attachments.map((attachment) => partOf(attachment, session, remote)));
  return text.trim() ? [{ type: "text", text }, ...parts] : parts;
}

async function partOf(attachment: Attachment, session: p.Session, remote: boolean): Promise<p.Input> {
  if (attachment.type === "image") return attachment;
  const uri = vscode.Uri.parse(attachment.uri);
  const media_type = imageTypeOf(uri.path);
  if (media_type) {
    return { type: "image", media_type, data: Buffer.from(await vscode.workspace.fs.readFile(uri)).toString("base64") };
  }
  const { range } = attachment;
  if (remote || uri.scheme !== "file")
    return { type: "file", path: attachment.path, text: await textOfEditor(uri), range };
  const own = pathIn(folderOf(session), uri);
  const original = own ? undefined : pathIn(session.workspace, uri);
  if (!original) return { type: "file", path: own ?? uri.fsPath, text: await textUnlessOnDisk(uri), range };
  // The agent is pointed at its worktree's copy, so that it leaves the user's file alone. The copy may have other lines.
  const needsText = range !== undefined || !existsSync(resolve(folderOf(session), original));
  return { type: "file", path: original, text: await (needsText ? textOfEditor : textUnlessOnDisk)(uri), range };
}

function pathIn(folder: string, { fsPath }: vscode.Uri): string | undefined {
  const inside = [fsPath, realPath(fsPath)].find((path) => isInside(folder, path));
  return inside && relative(folder, inside);
}

async function textOfEditor(uri: vscode.Uri): Promise<string> {
  return (await vscode.workspace.openTextDocument(uri)).getText();
}

/** The server reads a file itself, unless it has unsaved changes or only the editor knows its encoding. */
async function textUnlessOnDisk(uri: vscode.Uri): Promise<string | undefined> {
  const document = vscode.workspace.textDocuments.find((each) => each.uri.toString() === uri.toString());
  if (!document) return undefined;
  const text = document.getText();
  if (document.isDirty) return text;
  const isGarbled = text.includes("\ufffd");
  return isGarbled || isUtf8(await vscode.workspace.fs.readFile(uri)) ? undefined : text;
}

export function draftOf(input: p.Input[], workspace: string, remote: boolean): Draft {
  const folder = remote ? (vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? workspace) : workspace;
  const attachments = input.flatMap((part): Attachment[] => {
    if (part.type !== "file") return part.type === "image" ? [part] : [];
    return [{ ...attachmentOf(vscode.Uri.file(resolve(folder, part.path))), range: part.range }];
  });
  return { text: textOf(input), attachments };
}
