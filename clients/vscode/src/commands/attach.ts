import * as vscode from "vscode";

import type { FileAttachment } from "../../common/chat";
import { attachmentOf } from "../chat/attachments";
import type { Chats } from "../chat/chats";
import type { Problems } from "../editor/diagnostics";
import { lastTerminalCommand, terminalSelection } from "../editor/terminal-output";
import type { Services } from "../services";
import { newSession } from "./new-session";

/** The commands that add to the message of the chat that was used last, or of a new one. None of them sends it. */
export function attachCommands(services: Services, chats: Chats) {
  async function attach(attachments: FileAttachment[], text?: string): Promise<void> {
    if (attachments.length) (chats.latest ?? (await newSession(services, chats, {})))?.attach(attachments, text);
  }

  return {
    addSelection() {
      const editor = vscode.window.activeTextEditor;
      return attach(editor?.selections.map((selection) => attachmentOf(editor.document.uri, selection)) ?? []);
    },
    addFile(target: unknown, selected?: unknown) {
      const uris: unknown[] = Array.isArray(selected)
        ? selected
        : [target, vscode.window.activeTextEditor?.document.uri];
      const files = uris.filter((uri) => uri instanceof vscode.Uri);
      return attach((Array.isArray(selected) ? files : files.slice(0, 1)).map((uri) => attachmentOf(uri)));
    },
    addTerminalOutput: async () => attach([await lastTerminalCommand()]),
    addTerminalSelection: async () => attach([await terminalSelection()]),
    fixProblems(problems: unknown) {
      const { uri, lines, prompt } = problems as Problems;
      return attach([attachmentOf(uri, lines)], prompt);
    },
  };
}
