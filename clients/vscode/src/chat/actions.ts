import * as vscode from "vscode";

import type { ChatActions } from "../../common/chat";
import { folderOf } from "../../common/sessions";
import { openProposal } from "../changes/proposals";
import { TurnChanges } from "../changes/turn-changes";
import { redo, revert, rewind } from "../changes/undo";
import { WorktreeChanges } from "../changes/worktree";
import { fileColumn } from "../columns";
import { localUri } from "../folders";
import { resume, startTurn, steer } from "../server/sessions";
import type { Services } from "../services";
import { draftOf, inputOf } from "./attachments";
import type { Chats } from "./chats";
import { readBackTo, readEarlier } from "./feed";

/** What a chat page may ask for. Each action is bound to the page's own session. */
export function chatActions(services: Services, chats: Chats, session_id: string): Omit<ChatActions, "open"> {
  const { server, catalog, documents } = services;
  const changesOf = (turn_id: string) => new TurnChanges(services, { session_id, turn_id });
  const worktree = new WorktreeChanges(services, session_id);
  const session = () => catalog.session(session_id);
  const folder = async () => folderOf(await session());
  const open = async (uri: vscode.Uri, selection?: vscode.Range) =>
    vscode.commands.executeCommand<undefined>("vscode.open", uri, { viewColumn: fileColumn(), selection });

  return {
    earlier: (beforeSeq, untilSeq) =>
      untilSeq ? readBackTo(server, session_id, beforeSeq, untilSeq) : readEarlier(server, session_id, beforeSeq),
    saveDraft: (draft) => chats.drafts.save(session_id, draft),
    warm: async () => resume(server, await session()),
    async send(draft, steers) {
      const input = await inputOf(draft, await session(), server.remote);
      await (steers ? steer : startTurn)(server, await session(), input);
    },
    resend: async (input) => startTurn(server, await session(), input),
    interrupt: (turn_id) => server.turnInterrupt({ session_id, turn_id }),
    respond: (answer) => server.approvalRespond({ ...answer, session_id }),
    run: async (command) => vscode.commands.executeCommand(`hostler.${command}`, { sessionId: session_id }),
    copy: async (text) => vscode.env.clipboard.writeText(text),
    findFiles: (query) => chats.files.find(query),
    pickFiles: () => chats.files.pick(),
    async openFile(path, line) {
      const at = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
      await open(localUri(server, await folder(), path), at);
    },
    openAppliedFile: async (path) => open(localUri(server, (await session()).workspace, path)),
    readMadeFile: (path) => server.fileRead({ session_id, path }),
    openMadeFile: (path) => open(documents.ofMadeFile(session_id, path)),
    openProposal: async (change) => openProposal(services, await folder(), change),
    summarize: (turnId) => changesOf(turnId).summarize(),
    openChange: (turnId, path) => changesOf(turnId).open(path),
    review: (turnId) => changesOf(turnId).review(),
    revert: (turn_id, path) => revert(server, { session_id, turn_id, paths: path ? [path] : undefined }),
    redo: (turn_id, path) => redo(server, { session_id, turn_id, paths: path ? [path] : undefined }),
    async rewind(turnId, prompt) {
      const fork = await rewind(server, session_id, turnId);
      if (!fork) return;
      chats.drafts.save(fork.session_id, draftOf(prompt, folderOf(fork), server.remote));
      chats.begin(fork);
    },
    summarizeWorktree: () => worktree.summarize(),
    openWorktreeChange: (path) => worktree.open(path),
    reviewWorktree: () => worktree.review(),
    apply: () => worktree.apply(),
    applyAsBranch: () => worktree.applyAsBranch(),
  };
}
