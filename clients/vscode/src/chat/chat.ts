import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import type { Attachment, ChatActions, ChatPush, ChatState, Match } from "../../common/chat";
import { Page } from "../pages/page";
import { effortOf, sessionTitle } from "../server/catalog";
import type { Services } from "../services";
import { chatActions } from "./actions";
import type { Chats } from "./chats";
import { Feed } from "./feed";

const TAB_TITLE_CHARS = 28;

/** One session's tab. */
export class Chat {
  readonly #page: Page<ChatActions, ChatPush>;
  #feed?: Feed;
  #drawn = "";
  #hasHistory = false;
  /** Waits until the page has its history. */
  #match?: Match;

  constructor(
    private readonly services: Services,
    private readonly chats: Chats,
    readonly sessionId: string,
    readonly panel: vscode.WebviewPanel,
  ) {
    const actions = { ...chatActions(services, chats, sessionId), open: () => this.#open() };
    this.#page = new Page<ChatActions, ChatPush>(services.context, panel, "chat", actions);
    panel.onDidDispose(() => this.#feed?.dispose());
    this.draw();
  }

  get visible(): boolean {
    return this.panel.visible;
  }

  focus(): void {
    this.panel.reveal();
    this.#page.push({ type: "focus" });
  }

  reveal(match: Match): void {
    this.#match = this.#hasHistory ? undefined : match;
    if (this.#hasHistory) this.#page.push({ type: "reveal", match });
  }

  attach(attachments: Attachment[]): void {
    const { drafts } = this.chats;
    // A page that has not loaded yet will read the attachments with its draft.
    if (this.#feed) this.#page.push({ type: "attach", attachments });
    else drafts.save(this.sessionId, { attachments: [...drafts.read(this.sessionId).attachments, ...attachments] });
    this.focus();
  }

  draw(): void {
    const state = this.#state();
    const drawn = JSON.stringify(state);
    if (drawn === this.#drawn) return;
    this.#drawn = drawn;
    this.#page.push({ type: "state", state });
    if (state.session) this.#drawTab(state.session);
  }

  /** The page calls this whenever it loads, which it does again when it moves to another window. */
  #open() {
    const { server, catalog } = this.services;
    this.#feed?.dispose();
    this.#hasHistory = false;
    this.#feed = new Feed(server, this.sessionId, (push) => this.#forward(push));
    this.#drawn = "";
    this.draw();
    catalog.listProviders().catch(() => undefined);
    return Promise.resolve(this.chats.drafts.read(this.sessionId));
  }

  #forward(push: ChatPush): void {
    this.#page.push(push);
    this.#hasHistory ||= push.type === "history";
    if (this.#match) this.reveal(this.#match);
    const events = push.type === "events" ? push.events : push.type === "history" ? push.history.events : [];
    const session = this.services.catalog.sessions.get(this.sessionId);
    for (const { event } of events) {
      if (session && event.type === "provider_started") this.chats.noteCommands(session.agent_id, event);
    }
  }

  #state(): ChatState {
    const { server, catalog } = this.services;
    const session = catalog.sessions.get(this.sessionId);
    const agent = session && catalog.agents.get(session.agent_id);
    return {
      connection: server.state,
      trusted: vscode.workspace.isTrusted,
      session,
      agentName: agent?.is_folder_agent ? undefined : agent?.config.name,
      providerTitle: session && catalog.providerTitle(session.provider),
      capabilities: catalog.provider(session?.provider)?.capabilities,
      effort: session && effortOf(session, agent),
      commands: session ? this.chats.commandsOf(session) : [],
      suggestion: this.chats.suggestion,
    };
  }

  #drawTab(session: p.Session): void {
    const title = Array.from(sessionTitle(session));
    this.panel.title =
      title.length > TAB_TITLE_CHARS ? title.slice(0, TAB_TITLE_CHARS - 1).join("") + "…" : title.join("");
    const icon = session.status === "waiting" || session.status === "running" ? session.status : "hostler";
    this.panel.iconPath = vscode.Uri.joinPath(this.services.context.extensionUri, "media", `${icon}.svg`);
  }
}
