import type * as vscode from "vscode";

import type { ChangeSummary } from "../../common/chat";
import { baseName } from "../../common/format";
import type { Services } from "../services";
import { changedFile, showDiff, showDiffs } from "./diff-editor";
import type { Side } from "./documents";

/** The files that one turn changed. */
export class TurnChanges {
  constructor(
    private readonly services: Services,
    private readonly turn: { session_id: string; turn_id: string },
  ) {}

  async summarize(): Promise<ChangeSummary> {
    const { changes, outside_paths } = await this.services.server.turnDiff(this.turn);
    return { files: changes.map(changedFile), outsidePaths: outside_paths };
  }

  open(path: string): Promise<void> {
    const title = `${baseName(path)} (before ↔ after the turn)`;
    return showDiff(this.#side(path, "before"), this.#side(path, "after"), title);
  }

  async review(): Promise<void> {
    const { changes } = await this.services.server.turnDiff(this.turn);
    await showDiffs(changes, (path, side) => this.#side(path, side), "Changes of the turn");
  }

  #side(path: string, side: Side): vscode.Uri {
    return this.services.documents.ofTurn(this.turn.session_id, this.turn.turn_id, path, side);
  }
}
