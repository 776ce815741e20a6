import { randomUUID } from "node:crypto";
import { ConnectionError } from "hostler-client";
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import type { ChatActions } from "../../common/chat";
import { openProposal } from "../changes/proposals";
import { TurnChanges } from "../changes/turn-changes";
import { redo, revert, rewind } from "../changes/undo";
import { fileColumn } from "../columns";
import { localUri } from "../folders";
import type { Server } from "../server/server";
import type { Services } from "../services";
import { draftOf, inputOf } from "./attachments";
import type { Chats } from "./chats";
import { readEarlier } from "./feed";

/** What a chat page may ask for. Each action is bound to the page's own session. */
export function chatActions(services: Services, chats: Chats, session_id: string): Omit<ChatActions, "open"> {
  const { server, catalog, documents } = services;
  const changesOf = (turn_id: string) => new TurnChanges(services, { session_id, turn_id });
  const workspace = async () =>
    (catalog.sessions.get(session_id) ?? (await server.sessionRead({ session_id })).session).workspace;
  const open = async (uri: vscode.Uri, selection?: vscode.Range) =>
    vscode.commands.executeCommand<undefined>("vscode.open", uri, { viewColumn: fileColumn(), selection });

  return {
    earlier: (beforeSeq) => readEarlier(server, session_id, beforeSeq),
    saveDraft: (draft) => chats.drafts.save(session_id, draft),
    warm: () => server.sessionResume({ session_id }),
    async send(draft, steer) {
      const input = await inputOf(draft, await workspace(), server.remote);
      await (steer ? server.turnSteer({ session_id, input }) : startOnce(server, session_id, input));
    },
    resend: (input) => startOnce(server, session_id, input),
    interrupt: (turn_id) => server.turnInterrupt({ session_id, turn_id }),
    respond: (answer) => server.approvalRespond({ ...answer, session_id }),
    run: async (command) => vscode.commands.executeCommand(`hostler.${command}`, { sessionId: session_id }),
    copy: async (text) => vscode.env.clipboard.writeText(text),
    findFiles: (query) => chats.files.find(query),
    pickFiles: () => chats.files.pick(),
    async openFile(path, line) {
      const at = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
      await open(localUri(server, await workspace(), path), at);
    },
    readMadeFile: (path) => server.fileRead({ session_id, path }),
    openMadeFile: (path) => open(documents.ofMadeFile(session_id, path)),
    openProposal: async (change) => openProposal(services, await workspace(), change),
    summarize: (turnId) => changesOf(turnId).summarize(),
    openChange: (turnId, path) => changesOf(turnId).open(path),
    review: (turnId) => changesOf(turnId).review(),
    revert: (turn_id, path) => revert(server, { session_id, turn_id, paths: path ? [path] : undefined }),
    redo: (turn_id, path) => redo(server, { session_id, turn_id, paths: path ? [path] : undefined }),
    async rewind(turnId, prompt) {
      const fork = await rewind(server, session_id, turnId);
      if (!fork) return;
      chats.drafts.save(fork.session_id, draftOf(prompt, fork.workspace, server.remote));
      chats.begin(fork);
    },
  };
}

/** If the server ends before it answers, the key lets the next one tell whether the prompt was taken. */
async function startOnce(server: Server, session_id: string, input: p.Input[]): Promise<void> {
  const params = { session_id, input, idempotency_key: randomUUID() };
  try {
    await server.turnStart(params);
  } catch (error) {
    if (!(error instanceof ConnectionError)) throw error;
    await server.turnStart(params);
  }
}
