import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import type { Attachment, ChatActions, ChatPush, ChatState, FileAttachment, Match } from "../../common/chat";
import { joined } from "../../common/drafts";
import { Page, type PageFrame } from "../pages/page";
import type { Services } from "../services";
import { chatActions, type Shared } from "./actions";
import { withSelectedText } from "./attachments";
import { Feed } from "./feed";
import { LiveStatus } from "./status";

/** Where a chat is shown: a tab, or the view in the side bar. */
export interface Place {
  readonly kind: "tab" | "sideBar";
  readonly visible: boolean;
  readonly active: boolean;
  reveal(): void;
  close(): void;
  showTitle(session: p.Session): void;
}

/** One session's chat. */
export class Chat {
  #page?: Page<ChatActions, ChatPush>;
  /** What keeps the page current. Absent until the page has loaded. */
  #live?: { feed: Feed; status: LiveStatus };
  #drawn = "";
  #hasHistory = false;
  /** Waits until the page has its history. */
  #match?: Match;

  constructor(
    private readonly services: Services,
    private readonly shared: Shared & { readonly suggestion?: FileAttachment },
    readonly sessionId: string,
    readonly place: Place,
  ) {}

  get visible(): boolean {
    return this.place.visible;
  }

  /** The side bar calls this again whenever the user drags its view elsewhere. */
  loadIn(frame: PageFrame): void {
    this.#page = new Page<ChatActions, ChatPush>(this.services.context, frame, "chat", {
      ...chatActions(this.services, this.shared, this.sessionId),
      open: () => this.#open(),
      attach: (file) => this.attach([file]),
    });
    frame.onDidDispose(() => this.#stopPushing());
    this.#drawn = "";
    this.draw();
  }

  focus(): void {
    this.place.reveal();
    this.#push({ type: "focus" });
  }

  reveal(match: Match): void {
    this.#match = this.#hasHistory ? undefined : match;
    if (this.#hasHistory) this.#push({ type: "reveal", match });
  }

  /** Adds to the unsent message. `text` goes after what is typed there. */
  attach(attachments: Attachment[], text = ""): void {
    const { drafts } = this.shared;
    const added = { text, attachments: attachments.map(withSelectedText) };
    // A page that has not loaded yet will read them with its draft.
    if (this.#live) this.#push({ type: "add", added });
    else drafts.save(this.sessionId, joined(drafts.read(this.sessionId), added));
    this.focus();
  }

  draw(): void {
    const state = this.#state();
    const drawn = JSON.stringify(state);
    if (drawn === this.#drawn) return;
    this.#drawn = drawn;
    this.#push({ type: "state", state });
    if (state.session) this.place.showTitle(state.session);
  }

  /** The page calls this whenever it loads, which it does again when it moves to another window. */
  #open() {
    const { server, catalog } = this.services;
    this.#stopPushing();
    this.#live = {
      feed: new Feed(server, this.sessionId, (push) => this.#forward(push)),
      status: new LiveStatus(server, this.sessionId, () => this.draw()),
    };
    this.#drawn = "";
    this.draw();
    catalog.listProviders().catch(() => undefined);
    return Promise.resolve(this.shared.drafts.read(this.sessionId));
  }

  #stopPushing(): void {
    this.#live?.feed.dispose();
    this.#live?.status.dispose();
    this.#live = undefined;
    this.#hasHistory = false;
  }

  #push(push: ChatPush): void {
    if (this.#live) this.#page?.push(push);
  }

  #forward(push: ChatPush): void {
    this.#push(push);
    this.#hasHistory ||= push.type === "history";
    if (this.#match) this.reveal(this.#match);
    if (push.type === "events") this.#live?.status.notice(push.events);
  }

  #state(): ChatState {
    const { server, catalog } = this.services;
    const session = catalog.sessions.get(this.sessionId);
    const agent = session && catalog.agents.get(session.agent_id);
    const status = this.#live?.status.value;
    return {
      connection: server.state,
      trusted: vscode.workspace.isTrusted,
      inSideBar: this.place.kind === "sideBar",
      session,
      status,
      agentName: agent?.is_folder_agent ? undefined : agent?.config.name,
      capabilities: catalog.provider(session?.provider)?.capabilities,
      suggestion: this.shared.suggestion,
    };
  }
}
