/** Shows an edit that an agent asks for, or reports, in the diff editor. */
import { applyPatch } from "diff";
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { type DiffLine, linesOf } from "../../common/diff";
import { baseName } from "../../common/format";
import { localUri } from "../folders";
import type { Services } from "../services";
import { showDiff } from "./diff-editor";

type Sides = [before: string, after: string];

export async function openProposal(services: Services, workspace: string, change: p.FileChange): Promise<void> {
  const whole = await wholeSides(services, workspace, change);
  const path = change.path.startsWith(`${workspace}/`) ? change.path.slice(workspace.length) : change.path;
  const [before, after] = whole ?? excerpts(change);
  const title = `${baseName(change.path)} (${whole || change.kind !== "update" ? "proposed" : "proposed, excerpt"})`;
  await showDiff(services.documents.ofText(path, before), services.documents.ofText(path, after), title);
}

/** Nothing if the file is out of reach, or the diff does not fit it. */
async function wholeSides({ server }: Services, workspace: string, change: p.FileChange): Promise<Sides | undefined> {
  if (change.kind === "add") return undefined;
  try {
    const before = Buffer.from(await vscode.workspace.fs.readFile(localUri(server, workspace, change.path))).toString();
    const after = change.kind === "delete" ? "" : applyPatch(before, change.diff);
    return after === false ? undefined : [before, after];
  } catch {
    return undefined;
  }
}

function excerpts({ diff }: p.FileChange): Sides {
  const lines = linesOf(diff);
  const allBut = (kind: DiffLine["kind"]) =>
    lines.flatMap((line) => (line.kind === kind ? [] : line.kind === "gap" ? "⋯\n" : line.text + "\n")).join("");
  return [allBut("added"), allBut("removed")];
}
