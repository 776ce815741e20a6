import * as vscode from "vscode";

import type { Chats } from "../chat/chats";
import { inert } from "../notify";
import { sessionTitle } from "../server/catalog";
import type { Services } from "../services";

/** Says so when a chat that is open, but out of sight, begins to wait for an answer. */
export function alertOnWaiting({ server }: Services, chats: Chats): vscode.Disposable {
  const waiting = new Set<string>();
  return server.onSession(async ({ session_id, session }) => {
    if (session?.status !== "waiting") return void waiting.delete(session_id);
    if (waiting.has(session_id)) return;
    waiting.add(session_id);
    if (chats.get(session_id)?.visible !== false) return;
    const message = inert(`“${sessionTitle(session)}” needs your answer.`);
    if (await vscode.window.showInformationMessage(message, "Show")) chats.open(session_id);
  });
}
