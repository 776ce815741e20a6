/** When the window or its connection comes back, says which sessions wait and which have finished meanwhile. */
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import type { Chats } from "../chat/chats";
import { isInWindow } from "../folders";
import { inert } from "../notify";
import { byLastUse, lastUse, sessionTitle } from "../server/catalog";
import type { Server } from "../server/server";
import type { Services } from "../services";

/** The latest use of a session that this window has seen, on the server's clock. */
const SEEN = "lastUseSeen";
const NAMED_SESSIONS = 3;
const TAIL_EVENTS = 20;
const OUTCOMES: Partial<Record<string, string>> = {
  completed: "finished",
  failed: "failed",
  interrupted: "was interrupted",
} satisfies Record<p.TurnStatus, string>;

export function tellNewsOnReturn({ context, server, catalog }: Services, chats: Chats): vscode.Disposable {
  const seen = () => context.workspaceState.get<string>(SEEN);
  const noteSeen = (session?: p.Session) => {
    const time = session ? lastUse(session) : "";
    const before = seen();
    if (before === undefined || time > before) void context.workspaceState.update(SEEN, time);
  };

  async function tell(): Promise<void> {
    const since = seen();
    const sessions = [...catalog.sessions.values()].sort(byLastUse);
    noteSeen(sessions[0]);
    const ours = sessions.filter(({ session_id, workspace }) => {
      const chat = chats.get(session_id);
      return chat ? !chat.visible : isInWindow(server, workspace);
    });
    const news = ours
      .filter(({ status }) => status === "waiting")
      .map((session) => itemOf(session, "needs your answer"));
    const used = ours.filter((session) => session.detached && since !== undefined && lastUse(session) > since);
    for (const session of used.filter(({ status }) => status === "idle" || status === "stopped")) {
      const outcome = await outcomeOf(server, session);
      if (outcome) news.push(itemOf(session, outcome));
    }
    if (news.length) await show(news);
  }

  return vscode.Disposable.from(
    // The status bar already shows a server that has gone again.
    catalog.onLoad(() => tell().catch(() => undefined)),
    server.onSession(({ session }) => catalog.isCurrent && noteSeen(session)),
  );
}

function itemOf(session: p.Session, what: string) {
  return { sessionId: session.session_id, sentence: `“${sessionTitle(session)}” ${what}.` };
}

/** How its last turn ended, such as "failed". */
export async function outcomeOf(server: Server, { session_id }: p.Session): Promise<string | undefined> {
  const { events } = await server.eventsRead({ session_id, limit: TAIL_EVENTS, deltas: false });
  const end = events.map(({ event }) => event).findLast((event) => event.type === "turn_completed");
  return end && OUTCOMES[end.status];
}

async function show(news: ReturnType<typeof itemOf>[]): Promise<void> {
  const sentences = news.slice(0, NAMED_SESSIONS).map(({ sentence }) => sentence);
  if (news.length > NAMED_SESSIONS) sentences.push(`And ${news.length - NAMED_SESSIONS} more.`);
  if (await vscode.window.showInformationMessage(inert(`While you were away: ${sentences.join(" ")}`), "Show")) {
    await vscode.commands.executeCommand("hostler.openSession", { among: news.map(({ sessionId }) => sessionId) });
  }
}
