import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { age, baseName, plural } from "../../common/format";
import { isInWindow } from "../folders";
import { sessionTitle } from "../server/catalog";
import type { Services } from "../services";
import { lookOf } from "./status";

/** A row of the tree, and the argument of its commands. */
type Row = { agentId: string } | { sessionId: string };

const REDRAW_DELAY_MS = 50;
const AGE_INTERVAL_MS = 60_000;

/** The sidebar: agents, and under each its sessions. */
export class AgentTree implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.#changed.event;
  readonly #view = vscode.window.createTreeView("hostler.agents", { treeDataProvider: this, showCollapseAll: true });
  readonly #ageing = setInterval(() => this.#redrawSoon(), AGE_INTERVAL_MS);
  // VS Code finds a command's row by identity, so a redraw must give the same objects.
  readonly #rows = new Map<string, Row>();
  #redraw?: NodeJS.Timeout;

  constructor(private readonly services: Services) {
    services.catalog.onChange(() => this.#redrawSoon());
    services.server.onState(() => this.#redrawSoon());
  }

  getChildren(row?: Row): Row[] {
    const { catalog, server } = this.services;
    if (row) {
      const sessions = "agentId" in row ? catalog.sessionsOf(row.agentId) : [];
      return sessions.map(({ session_id }) => this.#row(session_id, { sessionId: session_id }));
    }
    if (catalog.loaded) catalog.listProviders().catch(() => undefined); // For their titles.
    const elsewhere = (agent: p.Agent) => Number(!isInWindow(server, agent.config.workspace));
    const agents = [...catalog.agents.values()].sort((a, b) => elsewhere(a) - elsewhere(b));
    return agents.map(({ agent_id }) => this.#row(agent_id, { agentId: agent_id }));
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const { agents, sessions } = this.services.catalog;
    const found = "agentId" in row ? agents.get(row.agentId) : sessions.get(row.sessionId);
    if (!found) return {};
    return "config" in found ? this.#agentItem(found) : this.#sessionItem(found);
  }

  dispose(): void {
    clearInterval(this.#ageing);
    clearTimeout(this.#redraw);
    this.#view.dispose();
  }

  #row(id: string, row: Row): Row {
    if (!this.#rows.has(id)) this.#rows.set(id, row);
    return this.#rows.get(id) ?? row;
  }

  #agentItem(agent: p.Agent): vscode.TreeItem {
    const { catalog, server } = this.services;
    const { name, provider, model, workspace, isolation } = agent.config;
    const label = catalog.agentName(agent);
    const here = isInWindow(server, workspace);
    const sessions = catalog.sessionsOf(agent.agent_id);
    const waiting = sessions.some((session) => session.status === "waiting");
    const isolated = isolation && isolation.type !== "none";
    const { None, Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
    const details = [name && catalog.providerTitle(provider), model, name && !here && baseName(workspace)];
    return {
      id: agent.agent_id,
      label,
      description: details.filter(Boolean).join(" · "),
      tooltip: [label, workspace, plural(sessions.length, "session"), isolated && "Isolated"]
        .filter(Boolean)
        .join("\n"),
      iconPath: new vscode.ThemeIcon(
        isolated ? "shield" : "hubot",
        waiting ? new vscode.ThemeColor("list.warningForeground") : undefined,
      ),
      collapsibleState: sessions.length === 0 ? None : here ? Expanded : Collapsed,
      contextValue: "agent",
    };
  }

  #sessionItem(session: p.Session): vscode.TreeItem {
    const { catalog } = this.services;
    const { label: status, icon } = lookOf(session);
    const label = sessionTitle(session);
    const provider = catalog.providerTitle(session.provider);
    const switched = catalog.agents.get(session.agent_id)?.config.provider !== session.provider;
    const busy = session.status === "waiting" || session.status === "running";
    const updated = new Date(session.updated_at).toLocaleString(vscode.env.language);
    return {
      id: session.session_id,
      label,
      description: [busy ? status : age(session.updated_at), switched && provider].filter(Boolean).join(" · "),
      tooltip: [label, [status, provider, session.model].filter(Boolean).join(" · "), updated].join("\n"),
      accessibilityInformation: { label: `${label}, ${status}` },
      iconPath: icon,
      contextValue: session.status === "stopped" ? "session.stopped" : "session.live",
      command: { command: "hostler.openSession", title: "Open", arguments: [{ sessionId: session.session_id }] },
    };
  }

  #redrawSoon(): void {
    this.#redraw ??= setTimeout(() => {
      this.#redraw = undefined;
      const { catalog, server } = this.services;
      const waiting = catalog.withStatus("waiting").length;
      this.#view.badge = { value: waiting, tooltip: `${plural(waiting, "session")} waiting for an answer` };
      this.#view.message = server.state.type === "reconnecting" ? "Reconnecting to the server…" : undefined;
      this.#changed.fire(undefined);
    }, REDRAW_DELAY_MS);
  }
}
