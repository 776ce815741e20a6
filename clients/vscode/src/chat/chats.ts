import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import type { FileAttachment } from "../../common/chat";
import { CHAT_VIEW, chatColumn, lockChatGroup, unlockWhenEmpty } from "../columns";
import { PANEL_OPTIONS } from "../pages/page";
import type { Services } from "../services";
import type { Shared } from "./actions";
import { attachmentOf } from "./attachments";
import { Chat } from "./chat";
import { Drafts } from "./drafts";
import { FileSearch } from "./file-search";
import { LOCATION, openFromNowOn, opensInSideBar } from "./location";
import { SideBar } from "./side-bar";
import { Tab } from "./tab";

/** The open chats, and what they share. */
export class Chats implements Shared {
  readonly drafts: Drafts;
  readonly files = new FileSearch();
  suggestion?: FileAttachment;
  /** The chats in tabs, in order of use, the most recent last. */
  readonly #tabs = new Map<string, Chat>();
  readonly #sideBar: SideBar;

  constructor(private readonly services: Services) {
    const { context, server, catalog } = services;
    this.drafts = new Drafts(vscode.Uri.joinPath(context.globalStorageUri, "drafts").fsPath);
    this.#sideBar = new SideBar(context);
    const { lastSessionId } = this.#sideBar;
    if (lastSessionId && opensInSideBar()) this.#showInSideBar(lastSessionId);
    context.subscriptions.push(
      this.#sideBar.register(),
      vscode.workspace.onDidChangeConfiguration(
        (change) => change.affectsConfiguration(LOCATION) && !opensInSideBar() && this.#sideBar.close(),
      ),
      catalog.onLoad(() => {
        const shown = this.#sideBar.chat?.sessionId;
        if (shown && !catalog.sessions.has(shown)) this.#forget(shown);
      }),
      vscode.window.registerWebviewPanelSerializer(CHAT_VIEW, {
        deserializeWebviewPanel: (panel, state?: { sessionId?: string }) => {
          if (state?.sessionId && !this.get(state.sessionId)) this.#adopt(state.sessionId, panel);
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

  /** The chat that a command from the palette is meant for. */
  get active(): Chat | undefined {
    return this.#activeTab ?? (this.#sideBar.visible ? this.#sideBar.chat : undefined);
  }

  get latest(): Chat | undefined {
    return this.active ?? this.#all.at(-1);
  }

  get(sessionId: string): Chat | undefined {
    return this.#all.find((chat) => chat.sessionId === sessionId);
  }

  /** Opens a session that was just made. */
  begin(session: p.Session): Chat {
    this.services.catalog.add(session);
    return this.open(session.session_id);
  }

  open(sessionId: string): Chat {
    const shown = this.get(sessionId) ?? (opensInSideBar() ? this.#showInSideBar(sessionId) : undefined);
    shown?.focus();
    return shown ?? this.#openTab(sessionId);
  }

  /** A draft is stored by its session, so it moves along. Later chats open in the same place. */
  async moveToSideBar(): Promise<void> {
    const chat = this.#activeTab ?? [...this.#tabs.values()].at(-1);
    await openFromNowOn("sideBar");
    if (chat) {
      chat.place.close();
      this.#showInSideBar(chat.sessionId);
    }
    this.#sideBar.reveal();
  }

  async moveToTab(): Promise<void> {
    const { chat } = this.#sideBar;
    await openFromNowOn("tab");
    this.#sideBar.close();
    if (chat) this.#openTab(chat.sessionId);
  }

  get #all(): Chat[] {
    const { chat } = this.#sideBar;
    return [...this.#tabs.values(), ...(chat ? [chat] : [])];
  }

  get #activeTab(): Chat | undefined {
    return [...this.#tabs.values()].find((chat) => chat.place.active);
  }

  #showInSideBar(sessionId: string): Chat {
    const chat = new Chat(this.services, this, sessionId, this.#sideBar);
    this.#sideBar.show(chat);
    return chat;
  }

  #openTab(sessionId: string): Chat {
    const column = chatColumn();
    const chat = this.#adopt(sessionId, vscode.window.createWebviewPanel(CHAT_VIEW, "Session", column, PANEL_OPTIONS));
    if (column === vscode.ViewColumn.Beside) lockChatGroup();
    return chat;
  }

  #adopt(sessionId: string, panel: vscode.WebviewPanel): Chat {
    const chat = new Chat(this.services, this, sessionId, new Tab(this.services.context, panel));
    chat.loadIn(panel);
    this.#tabs.set(sessionId, chat);
    panel.onDidDispose(() => this.#tabs.delete(sessionId));
    panel.onDidChangeViewState(() => {
      if (panel.active && this.#tabs.delete(sessionId)) this.#tabs.set(sessionId, chat);
    });
    return chat;
  }

  #forget(sessionId: string): void {
    this.get(sessionId)?.place.close();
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
    for (const chat of this.#all) chat.draw();
  }
}
