/** The rows of the agents, and under each those of its sessions. */
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { age, baseName, plural } from "../../common/format";
import { isInWindow } from "../folders";
import { isInTurn, lastUse, sessionTitle } from "../server/catalog";
import type { Services } from "../services";
import type { Row } from "./row";
import { lookOf } from "./status";

export function agentRows(services: Services): Row[] {
  const { catalog, server } = services;
  const elsewhere = (agent: p.Agent) => Number(!isInWindow(server, agent.config.workspace));
  const agents = [...catalog.agents.values()].sort((a, b) => elsewhere(a) - elsewhere(b));
  return agents.map((agent) => agentRow(services, agent));
}

function agentRow(services: Services, agent: p.Agent): Row {
  const { catalog, server } = services;
  const { name, provider, model, workspace, isolation } = agent.config;
  const label = catalog.agentName(agent);
  const here = isInWindow(server, workspace);
  const sessions = catalog.sessionsOf(agent.agent_id);
  const waiting = sessions.some((session) => session.status === "waiting");
  const isolated = isolation && isolation.type !== "none";
  const { None, Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
  const details = [name && catalog.providerTitle(provider), model, name && !here && baseName(workspace)];
  const item = {
    // VS Code expands a row only when it is new, so it gets another id with its first session.
    id: `${agent.agent_id}${sessions.length ? "" : " empty"}`,
    label,
    description: details.filter(Boolean).join(" · "),
    tooltip: [label, workspace, plural(sessions.length, "session"), isolated && "Isolated"].filter(Boolean).join("\n"),
    iconPath: new vscode.ThemeIcon(
      isolated ? "shield" : "hubot",
      waiting ? new vscode.ThemeColor("list.warningForeground") : undefined,
    ),
    collapsibleState: sessions.length === 0 ? None : here ? Expanded : Collapsed,
    contextValue: "agent",
  };
  return { item, agentId: agent.agent_id, children: () => sessions.map((session) => sessionRow(services, session)) };
}

export function sessionRow({ catalog }: Services, session: p.Session): Row {
  const { session_id: sessionId, worktree } = session;
  const { label: status, icon } = lookOf(session);
  const label = sessionTitle(session);
  const provider = catalog.providerTitle(session.provider);
  const switched = catalog.agents.get(session.agent_id)?.config.provider !== session.provider;
  const used = new Date(lastUse(session)).toLocaleString(vscode.env.language);
  const details = [isInTurn(session) ? status : age(lastUse(session)), switched && provider, worktree && "worktree"];
  const choice = [status, provider, session.model].filter(Boolean).join(" · ");
  const item = {
    id: sessionId,
    label,
    description: details.filter(Boolean).join(" · "),
    tooltip: [label, choice, worktree && `Works in ${worktree}`, used].filter(Boolean).join("\n"),
    accessibilityInformation: { label: `${label}, ${status}` },
    iconPath: icon,
    contextValue: `session.${session.status === "stopped" ? "stopped" : "live"}${worktree ? ".worktree" : ""}`,
    command: { command: "hostler.openSession", title: "Open", arguments: [{ sessionId }] },
  };
  return { item, sessionId };
}
