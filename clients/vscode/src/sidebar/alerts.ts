import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import type { Chats } from "../chat/chats";
import { inert } from "../notify";
import { isInTurn, sessionTitle } from "../server/catalog";
import type { Services } from "../services";
import { outcomeOf } from "./news";

const LONG_TURN_MS = 30_000;

export function alertOnFailedUpgrade({ server }: Services): vscode.Disposable {
  return server.onState(async () => {
    if (server.state.type !== "ready" || !server.upgradeProblem) return;
    const message = "hostler could not upgrade its server, so the earlier one runs.";
    if (await vscode.window.showWarningMessage(message, "Show Why")) {
      await vscode.commands.executeCommand("hostler.showSetup");
    }
  });
}

/** Says so when a chat that is open, but out of sight, begins to wait for an answer or ends a long turn. */
export function alertOnWaiting({ server }: Services, chats: Chats): vscode.Disposable {
  const turns = new Map<string, { since: number; status: p.SessionStatus }>();

  async function tell(session: p.Session, what?: string): Promise<void> {
    const message = what && inert(`“${sessionTitle(session)}” ${what}.`);
    if (message && (await vscode.window.showInformationMessage(message, "Show"))) chats.open(session.session_id);
  }

  return server.onSession(async ({ session_id, session }) => {
    const before = turns.get(session_id);
    const since = before?.since ?? Date.now();
    if (session && isInTurn(session)) turns.set(session_id, { since, status: session.status });
    else turns.delete(session_id);
    if (!session || session.status === before?.status || chats.get(session_id)?.visible !== false) return;
    if (session.status === "waiting") await tell(session, "needs your answer");
    else if (session.status === "idle" && Date.now() - since >= LONG_TURN_MS) {
      await tell(session, await outcomeOf(server, session).catch(() => undefined));
    }
  });
}
