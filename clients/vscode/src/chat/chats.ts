import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import type { FileAttachment } from "../../common/chat";
import { CHAT_VIEW, chatColumn, lockChatGroup, unlockWhenEmpty } from "../columns";
import { PANEL_OPTIONS } from "../pages/page";
import type { Services } from "../services";
import { attachmentOf } from "./attachments";
import { Chat } from "./chat";
import { Drafts } from "./drafts";
import { FileSearch } from "./file-search";

/** The open chats, and what they share. */
export class Chats {
  readonly drafts: Drafts;
  readonly files = new FileSearch();
  suggestion?: FileAttachment;
  /** In order of use, the most recent last. */
  readonly #chats = new Map<string, Chat>();
  readonly #commands = new Map<string, p.SlashCommand[]>();

  constructor(private readonly services: Services) {
    const { context, server, catalog } = services;
    this.drafts = new Drafts(vscode.Uri.joinPath(context.globalStorageUri, "drafts").fsPath);
    context.subscriptions.push(
      vscode.window.registerWebviewPanelSerializer(CHAT_VIEW, {
        deserializeWebviewPanel: (panel, state?: { sessionId?: string }) => {
          if (state?.sessionId && !this.#chats.has(state.sessionId)) this.#adopt(state.sessionId, panel);
          else panel.dispose();
          return Promise.resolve();
        },
      }),
      unlockWhenEmpty(),
      catalog.onChange(() => this.#draw()),
      server.onState(() => this.#draw()),
      server.onSession(({ session_id, session }) => session ?? this.#forget(session_id)),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.#draw()),
      vscode.window.onDidChangeActiveTextEditor(() => this.#suggest()),
      vscode.window.onDidChangeVisibleTextEditors(() => this.#suggest()),
      vscode.window.onDidChangeTextEditorSelection(() => this.#suggest()),
    );
    this.#suggest();
  }

  get active(): Chat | undefined {
    return [...this.#chats.values()].find((chat) => chat.panel.active);
  }

  get latest(): Chat | undefined {
    return [...this.#chats.values()].at(-1);
  }

  get(sessionId: string): Chat | undefined {
    return this.#chats.get(sessionId);
  }

  /** Opens a session that was just made. */
  begin(session: p.Session): Chat {
    this.services.catalog.add(session);
    return this.open(session.session_id);
  }

  open(sessionId: string): Chat {
    const open = this.#chats.get(sessionId);
    open?.focus();
    if (open) return open;
    const column = chatColumn();

    const chat = this.#adopt(sessionId, vscode.window.createWebviewPanel(CHAT_VIEW, "Session", column, PANEL_OPTIONS));
    if (column === vscode.ViewColumn.Beside) lockChatGroup();
    return chat;
  }

  /** A long session's `provider_started` is on a page that is not loaded, so its commands are kept here. */
  noteCommands(agentId: string, { provider, commands = [] }: p.ProviderStarted): void {
    this.#commands.set(`${agentId} ${provider}`, commands);
    this.#draw();
  }

  commandsOf({ agent_id, provider }: p.Session): p.SlashCommand[] {
    return this.#commands.get(`${agent_id} ${provider}`) ?? [];
  }

  #adopt(sessionId: string, panel: vscode.WebviewPanel): Chat {
    const chat = new Chat(this.services, this, sessionId, panel);
    this.#chats.set(sessionId, chat);
    panel.onDidDispose(() => this.#chats.delete(sessionId));
    panel.onDidChangeViewState(() => {
      if (panel.active && this.#chats.delete(sessionId)) this.#chats.set(sessionId, chat);
    });
    return chat;
  }

  #forget(sessionId: string): void {
    this.#chats.get(sessionId)?.panel.dispose();
    this.drafts.save(sessionId, { text: "", attachments: [] });
  }

  #suggest(): void {
    const isFile = ({ document }: vscode.TextEditor) => ["file", "untitled"].includes(document.uri.scheme);
    const { activeTextEditor: active, visibleTextEditors: visible } = vscode.window;
    const earlier = visible.find(({ document }) => document.uri.toString() === this.suggestion?.uri);
    const editor = [active, earlier, ...visible].find((each) => each && isFile(each));
    this.suggestion = editor && attachmentOf(editor.document.uri, editor.selection);
    this.#draw();
  }

  #draw(): void {
    for (const chat of this.#chats.values()) chat.draw();
  }
}
