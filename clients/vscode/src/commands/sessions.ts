import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { deleteOrAsk } from "../changes/discard";
import { fork } from "../changes/fork";
import { WorktreeChanges } from "../changes/worktree";
import type { Chats } from "../chat/chats";
import { confirm, whileMakingWorktree } from "../notify";
import { isInTurn, sessionTitle } from "../server/catalog";
import { resume } from "../server/sessions";
import type { Services } from "../services";
import { pickEffort, pickMode, pickModel } from "./switching";
import { openInTerminal } from "./terminal";

export function sessionCommands(services: Services, chats: Chats): Record<string, (session: p.Session) => unknown> {
  const { server } = services;
  return {
    async resumeSession(session) {
      await resume(server, session);
      chats.open(session.session_id);
    },
    async renameSession({ session_id, title: value }) {
      const title = await vscode.window.showInputBox({
        value,
        prompt: "The session's title. Empty for its first prompt.",
        ignoreFocusOut: true,
      });
      if (title !== undefined) await server.sessionRename({ session_id, title });
    },
    forkSession: async ({ session_id }) => chats.begin(await fork(server, { session_id })),
    forkIntoWorktree: async ({ session_id }) =>
      chats.begin(await whileMakingWorktree((signal) => fork(server, { session_id, worktree: true }, signal))),
    reviewWorktree: ({ session_id }) => new WorktreeChanges(services, session_id).review(),
    async applyWorktree({ session_id }) {
      await new WorktreeChanges(services, session_id).apply();
      chats.open(session_id);
    },
    applyAsBranch: ({ session_id }) => new WorktreeChanges(services, session_id).applyAsBranch(),
    async deleteSession(session) {
      const turn = isInTurn(session) ? "Its turn is interrupted. " : "";
      const detail = `${turn}Its history is deleted for good. Files in the workspace stay as they are.`;
      if (await confirm(`Delete “${sessionTitle(session)}”?`, detail, "Delete")) {
        await deleteOrAsk((discard) => server.sessionDelete({ session_id: session.session_id, discard }));
      }
    },
    stopSession: ({ session_id }) => server.sessionStop({ session_id }),
    interrupt: ({ session_id }) => server.turnInterrupt({ session_id }),
    pickMode: (session) => pickMode(services, session),
    pickModel: (session) => pickModel(services, session),
    pickEffort: (session) => pickEffort(services, session),
    openInTerminal: (session) => openInTerminal(services, session),
  };
}
