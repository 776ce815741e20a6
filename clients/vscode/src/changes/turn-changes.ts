import * as vscode from "vscode";

import type { ChangeSummary } from "../../common/chat";
import { countLines, linesOf } from "../../common/diff";
import { baseName } from "../../common/format";
import { fileColumn, focusFileColumn } from "../columns";
import type { Services } from "../services";

/** The files that one turn changed. */
export class TurnChanges {
  constructor(
    private readonly services: Services,
    private readonly turn: { session_id: string; turn_id: string },
  ) {}

  async summarize(): Promise<ChangeSummary> {
    const { changes, outside_paths } = await this.services.server.turnDiff(this.turn);
    const files = changes.map(({ path, kind, diff, withheld }) => ({
      path,
      kind,
      withheld,
      lines: countLines(linesOf(diff)),
    }));
    return { files, outsidePaths: outside_paths };
  }

  async open(path: string): Promise<void> {
    const [before, after] = [this.#side(path, "before"), this.#side(path, "after")];
    const title = `${baseName(path)} (before ↔ after the turn)`;
    await vscode.commands.executeCommand("vscode.diff", before, after, title, { viewColumn: fileColumn() });
  }

  async review(): Promise<void> {
    const shown = (await this.summarize()).files.filter(({ withheld }) => !withheld);
    const files = shown.map(({ path, kind }) => [
      this.#side(path, "after"),
      kind === "add" ? undefined : this.#side(path, "before"),
      kind === "delete" ? undefined : this.#side(path, "after"),
    ]);
    await focusFileColumn();
    await vscode.commands.executeCommand("vscode.changes", "Changes of the turn", files);
  }

  #side(path: string, side: "before" | "after"): vscode.Uri {
    return this.services.documents.ofTurn(this.turn.session_id, this.turn.turn_id, path, side);
  }
}
