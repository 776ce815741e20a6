import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { messageOf } from "../../common/bridge";
import { placesOf } from "../../common/format";
import { inert } from "../notify";
import type { Services } from "../services";
import { sessionRow } from "./agent-rows";
import { noteRow, type Row } from "./row";

const TYPING_PAUSE_MS = 150;
/** The sidebar is narrow, so a row begins at most this far before the first word that was found. */
const LEAD_CHARS = 16;

/** Searches all sessions while the user types, and gives the matches as rows. */
export class Search {
  query = "";
  #found?: p.SessionSearchResult;
  #failure?: string;
  #request?: AbortController;

  constructor(
    private readonly services: Services,
    private readonly redraw: () => void,
  ) {}

  async ask(): Promise<void> {
    await vscode.commands.executeCommand("hostler.agents.focus");
    const box = vscode.window.createInputBox();
    let pause: NodeJS.Timeout | undefined;
    box.value = this.query;
    box.ignoreFocusOut = true;
    box.prompt = "Words from a title, a prompt, an answer, a command or a path. The sidebar shows the matches.";
    box.onDidChangeValue((text) => {
      clearTimeout(pause);
      pause = setTimeout(() => this.setQuery(text), TYPING_PAUSE_MS);
    });
    box.onDidAccept(() => {
      clearTimeout(pause);
      this.setQuery(box.value);
      box.hide();
    });
    box.onDidHide(() => box.dispose());
    box.show();
  }

  setQuery(text: string): void {
    this.#request?.abort();
    this.query = text.trim();
    this.#found = this.#failure = undefined;
    void vscode.commands.executeCommand("setContext", "hostler.searching", this.query !== "");
    if (this.query) void this.loadMore();
    this.redraw();
  }

  async loadMore(): Promise<void> {
    this.#request?.abort();
    const { signal } = (this.#request = new AbortController());
    const { matches = [], next_cursor: cursor } = this.#found ?? {};
    try {
      const page = await this.services.server.sessionSearch({ query: this.query, cursor }, signal);
      this.#found = { ...page, matches: [...matches, ...page.matches] };
    } catch (error) {
      if (!signal.aborted) this.#failure = messageOf(error);
    }
    this.redraw();
  }

  summary(): string | undefined {
    if (!this.query) return undefined;
    const state = !this.#found ? "Searching" : this.#found.matches.length ? "Matches" : "No matches";
    return inert(this.#failure ?? `${state} for “${this.query}”`);
  }

  /** A row for each session, with its matches below it. */
  rows(): Row[] {
    const bySession = new Map<string, p.SearchMatch[]>();
    for (const match of this.#found?.matches ?? []) {
      bySession.set(match.session_id, [...(bySession.get(match.session_id) ?? []), match]);
    }
    const rows = [...bySession].flatMap(([sessionId, matches]) => this.#sessionRow(sessionId, matches) ?? []);
    const more = noteRow("more matches", "Show More", "ellipsis", "hostler.showMoreMatches");
    return this.#found?.next_cursor ? [...rows, more] : rows;
  }

  #sessionRow(sessionId: string, matches: p.SearchMatch[]): Row | undefined {
    const session = this.services.catalog.sessions.get(sessionId);
    if (!session) return undefined;
    const { item } = sessionRow(this.services, session);
    const children = matches.filter(({ seq }) => seq > 0).map((match) => matchRow(match, this.query));
    const { Expanded, None } = vscode.TreeItemCollapsibleState;
    const collapsibleState = children.length ? Expanded : None;
    // VS Code remembers by id that a row was collapsed, which must not hide the matches of another search.
    const id = `${sessionId} ${this.query}`;
    return { item: Object.assign(item, { id, collapsibleState }), sessionId, children: () => children };
  }
}

function matchRow({ session_id: sessionId, seq, snippet }: p.SearchMatch, query: string): Row {
  const line = snippet.replace(/\s+/g, " ").trim();
  const first = placesOf(query, line)[0]?.[0] ?? 0;
  const lead = Array.from(line.slice(0, first)).slice(-LEAD_CHARS).join("");
  const label = lead.length < first ? `…${lead.replace(/^\S* /, "")}${line.slice(first)}` : line;
  const item = {
    id: `match ${seq} of ${sessionId}`,
    label: { label, highlights: placesOf(query, label) },
    tooltip: line,
    command: { command: "hostler.openSession", title: "Open", arguments: [{ sessionId, match: { seq, query } }] },
  };
  return { item };
}
