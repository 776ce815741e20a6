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

export function attachmentOf(uri: vscode.Uri, selection?: vscode.Range): FileAttachment {
  const path = vscode.workspace.asRelativePath(uri, false);
  return { type: "file", uri: uri.toString(), path, range: selection && rangeOf(selection) };
}

function rangeOf({ start, end, isEmpty }: vscode.Range): p.LineRange | undefined {
  if (isEmpty) return undefined;
  return { start_line: start.line + 1, end_line: end.character === 0 ? end.line : end.line + 1 };
}

/** Keeps the selected lines as they are now, so that no later edit changes what is sent. The lines above are blank. */
export function withSelectedText(attachment: Attachment): Attachment {
  if (attachment.type !== "file" || !attachment.range || attachment.text !== undefined) return attachment;
  const { start_line, end_line } = attachment.range;
  const selected = openDocument(attachment.uri)?.getText(new vscode.Range(start_line - 1, 0, end_line, 0));
  return selected === undefined ? attachment : { ...attachment, text: "\n".repeat(start_line - 1) + selected };
}

function openDocument(uri?: string): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((each) => each.uri.toString() === uri);
}

export async function inputOf({ text, attachments }: Draft, session: p.Session, remote: boolean): Promise<p.Input[]> {
  const parts = await Promise.all(attachments.map((attachment) => partOf(attachment, session, remote)));
  return text.trim() ? [{ type: "text", text }, ...parts] : parts;
}

async function partOf(attachment: Attachment, session: p.Session, remote: boolean): Promise<p.Input> {
  if (attachment.type === "image") return attachment;
  const { path, range, text } = attachment;
  if (!attachment.uri) return { type: "file", path, text, range };
  const uri = vscode.Uri.parse(attachment.uri);
  const media_type = imageTypeOf(uri.path);
  if (media_type) {
    return { type: "image", media_type, data: Buffer.from(await vscode.workspace.fs.readFile(uri)).toString("base64") };
  }
  if (remote || uri.scheme !== "file") return { type: "file", path, text: text ?? (await textOfEditor(uri)), range };
  const own = pathIn(folderOf(session), uri);
  const original = own ? undefined : pathIn(session.workspace, uri);
  if (!original) return { type: "file", path: own ?? uri.fsPath, text: text ?? (await textUnlessOnDisk(uri)), range };
  // The agent is pointed at its worktree's copy, so that it leaves the user's file alone. The copy may have other lines.
  const needsText = range !== undefined || !existsSync(resolve(folderOf(session), original));
  const read = needsText ? textOfEditor : textUnlessOnDisk;
  return { type: "file", path: original, text: text ?? (await read(uri)), range };
}

function pathIn(folder: string, { fsPath }: vscode.Uri): string | undefined {
  const inside = [fsPath, realPath(fsPath)].find((path) => isInside(folder, path));
  return inside && relative(folder, inside);
}

async function textOfEditor(uri: vscode.Uri): Promise<string> {
  // VS Code would make a new and empty buffer of that name.
  if (uri.scheme === "untitled" && !openDocument(uri.toString()))
    throw new Error(`${uri.path} was closed. Remove it from the message.`);
  return (await vscode.workspace.openTextDocument(uri)).getText();
}

/** The server reads a file itself, unless it has unsaved changes or only the editor knows its encoding. */
async function textUnlessOnDisk(uri: vscode.Uri): Promise<string | undefined> {
  const document = openDocument(uri.toString());
  if (!document) return undefined;
  const text = document.getText();
  if (document.isDirty) return text;
  const isGarbled = text.includes("\ufffd");
  return isGarbled || isUtf8(await vscode.workspace.fs.readFile(uri)) ? undefined : text;
}

/** A sent message as a draft. Text that was sent with a file stays with it, since the file may be gone or unsaved. */
export function draftOf(input: p.Input[], workspace: string, remote: boolean): Draft {
  const folder = remote ? (vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? workspace) : workspace;
  const attachments = input.flatMap((part): Attachment[] => {
    if (part.type !== "file") return part.type === "image" ? [part] : [];
    const file = resolve(folder, part.path);
    if (part.text !== undefined && !existsSync(file)) return [part];
    return [{ ...attachmentOf(vscode.Uri.file(file)), range: part.range, text: part.text }];
  });
  return { text: textOf(input), attachments };
}
