import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { messageOf } from "../../common/bridge";
import { age } from "../../common/format";
import { needsForm } from "../../common/providers";
import { realPath } from "../folders";
import type { Services } from "../services";
import { noteRow, type Row } from "./row";

const GROUP = "terminal";

/** What one CLI keeps for one folder, as far as it has been read. */
interface Listing {
  provider: string;
  workspace: string;
  conversations: p.ProviderSession[];
  cursor?: string;
  loading?: boolean;
  failure?: string;
}

/** "From the terminal": the CLIs' own conversations in this window's folders. No CLI is asked until it is expanded. */
export class TerminalGroup {
  #listings?: Listing[];
  #requested = false;

  constructor(
    private readonly services: Services,
    private readonly redraw: () => void,
  ) {
    services.server.onState(() => this.refresh());
    vscode.workspace.onDidGrantWorkspaceTrust(() => this.refresh());
    vscode.workspace.onDidChangeWorkspaceFolders(() => this.refresh());
  }

  /** While there is no agent it would take the place of the welcome text, so it then waits to be asked for. */
  rows(): Row[] {
    const isWanted = this.#requested || this.services.catalog.agents.size > 0;
    if (!isWanted || this.#folders().length === 0) return [];
    const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
    const item = {
      id: GROUP,
      label: "From the terminal",
      tooltip: "Conversations that were held here in the CLIs themselves. Click one to go on with it.",
      iconPath: new vscode.ThemeIcon("terminal"),
      collapsibleState: this.#requested ? Expanded : Collapsed,
      contextValue: GROUP,
    };
    return [{ item, children: () => this.#children() }];
  }

  show(): void {
    this.#requested = true;
    this.refresh();
  }

  refresh(): void {
    this.#listings = undefined;
    this.redraw();
  }

  noteCollapsed({ item }: Row): void {
    if (item.id === GROUP) this.refresh();
  }

  loadMore(): void {
    for (const listing of this.#listings ?? []) if (listing.cursor && !listing.loading) void this.#load(listing);
    this.redraw();
  }

  /** It is not detached until it is used, so looking through old conversations starts no worker. */
  async adopt(provider: string, conversation: p.ProviderSession): Promise<p.Session> {
    const { workspace, provider_session_id } = conversation;
    const params = { workspace, provider_session_id, override: { provider } };
    const { session } = await vscode.window.withProgress({ location: { viewId: "hostler.agents" } }, () =>
      this.services.server.sessionSpawn(params),
    );
    conversation.session_id = session.session_id;
    this.redraw();
    return session;
  }

  /** A remote server does not have the window's folders, so there they are those that have an agent of their own. */
  #folders(): string[] {
    const { server, catalog } = this.services;
    if (!server.remote) return (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => realPath(uri.fsPath));
    return [...catalog.agents.values()].flatMap((agent) => (agent.is_folder_agent ? agent.config.workspace : []));
  }

  #children(): Row[] {
    const { catalog } = this.services;
    const loading = noteRow(`${GROUP} loading`, "Looking…", "loading~spin");
    if (!catalog.providers) return [loading];
    const listings = (this.#listings ??= this.#beginListings(catalog.providers));
    const found = listings.flatMap(({ provider, conversations }) => conversations.map((each) => ({ provider, each })));
    const rows = found
      .filter(({ each }) => !each.session_id)
      .sort((a, b) => b.each.updated_at.localeCompare(a.each.updated_at))
      .map(({ provider, each }) => this.#conversationRow(provider, each));
    for (const [index, { provider, failure }] of listings.entries()) {
      if (failure) rows.push(noteRow(`${GROUP} ${index}`, `${catalog.providerTitle(provider)}: ${failure}`, "warning"));
    }
    if (listings.some((listing) => listing.loading)) return [...rows, loading];
    const more = noteRow(`${GROUP} more`, "Show More", "ellipsis", "hostler.showMoreConversations");
    if (listings.some((listing) => listing.cursor)) return [...rows, more];
    return rows.length ? rows : [noteRow(`${GROUP} none`, "No other conversations", "blank")];
  }

  #conversationRow(provider: string, conversation: p.ProviderSession): Row {
    const { provider_session_id, title: label = "Untitled", workspace, updated_at } = conversation;
    const cli = this.services.catalog.providerTitle(provider);
    const item = {
      id: `${provider} ${provider_session_id}`,
      label,
      description: `${age(updated_at)} · ${cli}`,
      tooltip: [label, `${cli} in ${workspace}`, new Date(updated_at).toLocaleString(vscode.env.language)].join("\n"),
      iconPath: new vscode.ThemeIcon("comment"),
      command: { command: "hostler.adoptConversation", title: "Open", arguments: [{ provider, conversation }] },
    };
    return { item };
  }

  #beginListings(providers: p.ProviderInfo[]): Listing[] {
    const listings = providers
      .filter((each) => each.installed && each.capabilities.transcripts && !(each.problem && needsForm(each)))
      .flatMap(({ name }) => this.#folders().map((workspace) => ({ provider: name, workspace, conversations: [] })));
    for (const listing of listings) void this.#load(listing);
    return listings;
  }

  async #load(listing: Listing): Promise<void> {
    const { provider, workspace, cursor } = listing;
    listing.loading = true;
    try {
      const { sessions, next_cursor } = await this.services.server.providerSessions({ provider, workspace, cursor });
      // A conversation that goes on between two pages can be on both, and VS Code refuses two rows with one id.
      const known = new Set(listing.conversations.map((each) => each.provider_session_id));
      listing.conversations.push(...sessions.filter((each) => !known.has(each.provider_session_id)));
      listing.cursor = next_cursor;
      listing.failure = undefined;
    } catch (error) {
      listing.failure = messageOf(error);
    }
    listing.loading = false;
    this.redraw();
  }
}
