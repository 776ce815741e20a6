import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { HostlerError } from "hostler-client";
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import type { ChatActions } from "../../common/chat";
import { folderOf } from "../../common/sessions";
import { openProposal } from "../changes/proposals";
import { TurnChanges } from "../changes/turn-changes";
import { redo, revert, rewind } from "../changes/undo";
import { WorktreeChanges } from "../changes/worktree";
import { fileColumn } from "../columns";
import { cycleMode } from "../commands/switching";
import { localUri } from "../folders";
import { resume, startTurn, steer } from "../server/sessions";
import type { Services } from "../services";
import { draftOf, inputOf } from "./attachments";
import type { Drafts } from "./drafts";
import type { FileSearch } from "./file-search";
import { readBackTo, readEarlier } from "./history";
import { slashCommands } from "./slash";

/** What all chats share. */
export interface Shared {
  readonly drafts: Drafts;
  readonly files: FileSearch;
  /** Opens a session that was just made. */
  begin(session: p.Session): unknown;
}

/** What a chat page may ask for. Each action is bound to the page's own session. */
export function chatActions(
  services: Services,
  shared: Shared,
  session_id: string,
): Omit<ChatActions, "open" | "attach"> {
  const { server, catalog, documents } = services;
  const changesOf = (turn_id: string) => new TurnChanges(services, { session_id, turn_id });
  const worktree = new WorktreeChanges(services, session_id);
  const session = () => catalog.session(session_id);
  const folder = async () => folderOf(await session());
  const open = async (uri: vscode.Uri, selection?: vscode.Range) =>
    vscode.commands.executeCommand<undefined>("vscode.open", uri, { viewColumn: fileColumn(), selection });
  const openFile = async (path: string, line?: number) =>
    open(localUri(server, await folder(), path), line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined);
  // Each change of a setting builds on the one before it, and a message waits for them all.
  let settled: Promise<unknown> = Promise.resolve();
  const inOrder = (change: () => Promise<void>) => {
    const done = settled.then(change);
    settled = done.catch(() => undefined);
    return done;
  };

  return {
    earlier: (beforeSeq, untilSeq) =>
      untilSeq ? readBackTo(server, session_id, beforeSeq, untilSeq) : readEarlier(server, session_id, beforeSeq),
    saveDraft: (draft) => shared.drafts.save(session_id, draft),
    warm: async () => resume(server, await session()),
    async send(draft, how) {
      await settled;
      const input = await inputOf(draft, await session(), server.remote);
      try {
        if (how.steer) await steer(server, await session(), input, how.checkCommand);
        else await startTurn(server, await session(), input, undefined, how.checkCommand);
      } catch (error) {
        if (!(error instanceof HostlerError && error.type === "unknown_command")) throw error;
        return { name: error.data?.name ?? "", suggestions: error.data?.suggestions ?? [] };
      }
      shared.drafts.removeSent(session_id, draft);
      return undefined;
    },
    sendAgain: async (input) => steer(server, await session(), input),
    tryAgain: async (turnId, input) => startTurn(server, await session(), input, `again ${turnId}`),
    listCommands: async () => (await server.sessionCommands({ session_id })).commands,
    listPrompts: async () => (await server.sessionPrompts({ workspace: (await session()).workspace })).prompts,
    async runSlash(name, word) {
      const run = async () => slashCommands(services, await session(), (made) => shared.begin(made))[name](word);
      // One with no word may wait for the user, in a picker or a dialog.
      await (word ? inOrder(run) : run());
    },
    cycleMode: () => inOrder(async () => cycleMode(services, await session())),
    interrupt: (turn_id) => server.turnInterrupt({ session_id, turn_id }),
    respond: (answer) => server.approvalRespond({ ...answer, session_id }),
    run: async (command) => vscode.commands.executeCommand(`hostler.${command}`, { sessionId: session_id }),
    copy: async (text) => vscode.env.clipboard.writeText(text),
    findFiles: (query) => shared.files.find(query),
    pickFiles: () => shared.files.pick(),
    openFile,
    async openAttached({ path, text, range }) {
      const isText = text !== undefined && (server.remote || !existsSync(resolve(await folder(), path)));
      await (isText ? open(documents.ofText(path, text)) : openFile(path, range?.start_line));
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
      shared.drafts.save(fork.session_id, draftOf(prompt, folderOf(fork), server.remote));
      shared.begin(fork);
    },
    summarizeWorktree: () => worktree.summarize(),
    openWorktreeChange: (path) => worktree.open(path),
    reviewWorktree: () => worktree.review(),
    apply: () => worktree.apply(),
    applyAsBranch: () => worktree.applyAsBranch(),
  };
}
