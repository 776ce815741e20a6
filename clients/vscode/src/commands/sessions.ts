import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import type { Chats } from "../chat/chats";
import { confirm } from "../notify";
import { sessionTitle } from "../server/catalog";
import type { Services } from "../services";
import { pickEffort, pickModel } from "./switching";
import { openInTerminal } from "./terminal";

export function sessionCommands(services: Services, chats: Chats): Record<string, (session: p.Session) => unknown> {
  const { server } = services;
  return {
    async resumeSession({ session_id }) {
      await server.sessionResume({ session_id });
      chats.open(session_id);
    },
    async renameSession({ session_id, title: value }) {
      const title = await vscode.window.showInputBox({
        value,
        prompt: "The session's title. Empty for its first prompt.",
      });
      if (title !== undefined) await server.sessionRename({ session_id, title });
    },
    async forkSession(source) {
      const { session_id } = (await server.sessionFork({ session_id: source.session_id })).session;
      const title = source.title && `Fork of ${source.title}`;
      chats.begin((await server.sessionRename({ session_id, title })).session);
    },
    async deleteSession(session) {
      const detail = "Its history is deleted for good. Files in the workspace stay as they are.";
      if (await confirm(`Delete “${sessionTitle(session)}”?`, detail, "Delete")) {
        await server.sessionDelete({ session_id: session.session_id });
      }
    },
    stopSession: ({ session_id }) => server.sessionStop({ session_id }),
    interrupt: ({ session_id }) => server.turnInterrupt({ session_id }),
    pickModel: (session) => pickModel(services, session),
    pickEffort: (session) => pickEffort(services, session),
    openInTerminal: (session) => openInTerminal(services, session),
  };
}
