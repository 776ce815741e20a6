import * as vscode from "vscode";

import type { WorktreeSummary } from "../../common/chat";
import { baseName, plural } from "../../common/format";
import { inert } from "../notify";
import type { Services } from "../services";
import { changedFile, showDiff, showDiffs } from "./diff-editor";
import type { Side } from "./documents";

/** All that a session has changed in its worktree, and the ways to keep it. */
export class WorktreeChanges {
  constructor(
    private readonly services: Services,
    private readonly sessionId: string,
  ) {}

  async summarize(): Promise<WorktreeSummary> {
    const { changes, added_lines: added, removed_lines: removed, unapplied } = await this.#diff();
    return { files: changes.map(changedFile), lines: { added, removed }, unapplied };
  }

  open(path: string): Promise<void> {
    return showDiff(this.#side(path, "before"), this.#side(path, "after"), `${baseName(path)} (start ↔ worktree)`);
  }

  async review(): Promise<void> {
    await showDiffs((await this.#diff()).changes, (path, side) => this.#side(path, side), "Changes in the worktree");
  }

  /** It asks nothing, since it changes all or nothing. The chat shows it as a turn, which can be reverted. */
  async apply(): Promise<void> {
    const { paths } = await this.services.server.sessionApply({ session_id: this.sessionId });
    if (paths.length === 0) void vscode.window.showInformationMessage("There is nothing new to apply.");
  }

  async applyAsBranch(): Promise<void> {
    const prompt = "The name of a new branch for these changes. The workspace's files stay as they are.";
    const branch = (await vscode.window.showInputBox({ prompt, ignoreFocusOut: true }))?.trim();
    if (!branch) return;
    const { paths } = await this.services.server.sessionApply({ session_id: this.sessionId, branch });
    const made = `Made the branch ${branch}, with ${plural(paths.length, "changed file")}.`;
    void vscode.window.showInformationMessage(
      paths.length ? inert(made) : "Nothing has changed, so no branch was made.",
    );
  }

  #diff() {
    return this.services.server.sessionDiff({ session_id: this.sessionId });
  }

  #side(path: string, side: Side): vscode.Uri {
    return this.services.documents.ofWorktree(this.sessionId, path, side);
  }
}
