import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { inert } from "../notify";
import { PANEL_OPTIONS } from "../pages/page";
import { sessionTitle } from "../server/catalog";
import type { Chat, Place } from "./chat";

const VIEW = "hostler.chatView";
const SHOWN_SESSION = "sideBarSession";
const EMPTY_COMMANDS = ["hostler.newSession", "hostler.openSession"];
const EMPTY_PAGE = `<!DOCTYPE html>
<html lang="en">
  <meta http-equiv="Content-Security-Policy" content="default-src 'none'">
  <p><a href="command:hostler.newSession">Start a session</a>, or <a href="command:hostler.openSession">open one</a>.</p>
</html>`;

/** The view in the side bar, which shows one chat at a time. VS Code makes the view when it first comes into sight. */
export class SideBar implements Place, vscode.WebviewViewProvider {
  readonly kind = "sideBar";
  readonly active = false; // VS Code does not say whether a view has the focus.
  chat?: Chat;
  #view?: vscode.WebviewView;
  #pageEnded = new vscode.EventEmitter<void>();

  constructor(private readonly context: vscode.ExtensionContext) {}

  register(): vscode.Disposable {
    return vscode.window.registerWebviewViewProvider(VIEW, this, { webviewOptions: PANEL_OPTIONS });
  }

  /** What it showed before the window was reloaded. */
  get lastSessionId(): string | undefined {
    return this.context.workspaceState.get(SHOWN_SESSION);
  }

  get visible(): boolean {
    return this.#view?.visible ?? false;
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.#view = view;
    view.onDidDispose(() => {
      if (this.#view !== view) return;
      this.#view = undefined;
      this.#load();
    });
    this.#load();
  }

  show(chat?: Chat): void {
    this.chat = chat;
    void this.context.workspaceState.update(SHOWN_SESSION, chat?.sessionId);
    this.#load();
  }

  reveal(): void {
    void vscode.commands.executeCommand(`${VIEW}.focus`);
  }

  close(): void {
    this.show(undefined);
  }

  showTitle(session: p.Session): void {
    if (!this.#view) return;
    this.#view.title = inert(sessionTitle(session));
    this.#view.badge = { value: Number(session.status === "waiting"), tooltip: "Needs your answer" };
  }

  #load(): void {
    this.#pageEnded.fire();
    this.#pageEnded = new vscode.EventEmitter();
    const view = this.#view;
    if (!view) return;
    if (this.chat) return this.chat.loadIn({ webview: view.webview, onDidDispose: this.#pageEnded.event });
    view.title = "Chat";
    view.badge = { value: 0, tooltip: "" };
    view.webview.options = { enableScripts: true, enableCommandUris: EMPTY_COMMANDS };
    view.webview.html = EMPTY_PAGE;
  }
}
