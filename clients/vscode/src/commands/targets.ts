import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { age } from "../../shared/format";
import type { Chats } from "../chat/chats";
import { sessionTitle } from "../server/catalog";
import type { Services } from "../services";
import { lookOf } from "../sidebar/status";

/** A command's argument: a row of the tree, or a page's choice. From the palette it is empty. */
export interface Target {
  agentId?: string;
  sessionId?: string;
  provider?: string;
}

/** Finds what a command is meant for, and asks when it cannot tell. */
export class Targets {
  constructor(
    private readonly services: Services,
    private readonly chats: Chats,
  ) {}

  async session(target: Target): Promise<p.Session | undefined> {
    const { sessionId = this.chats.active?.sessionId } = target;
    if (!sessionId) return this.pickSession([...this.services.catalog.sessions.values()]);
    return (await this.services.server.sessionRead({ session_id: sessionId })).session;
  }

  async agent(target: Target): Promise<p.Agent | undefined> {
    const { server, catalog } = this.services;
    const { agentId, sessionId = this.chats.active?.sessionId } = target;
    const agent_id = agentId ?? catalog.sessions.get(sessionId ?? "")?.agent_id;
    if (agent_id) return (await server.configRead({ agent_id })).agent;
    const { agents } = await server.agentList();
    const items = agents.map((agent) => ({
      label: catalog.agentName(agent),
      description: agent.config.workspace,
      agent,
    }));
    const placeHolder = items.length ? "Choose an agent" : "There are no agents yet";
    return (await vscode.window.showQuickPick(items, { placeHolder }))?.agent;
  }

  async pickSession(sessions: p.Session[]): Promise<p.Session | undefined> {
    const { catalog } = this.services;
    const items = sessions
      .toSorted((a, b) => b.updated_at.localeCompare(a.updated_at))
      .map((session) => {
        const agent = catalog.agents.get(session.agent_id);
        const description = [agent && catalog.agentName(agent), age(session.updated_at)].filter(Boolean).join(" · ");
        return { label: sessionTitle(session), description, iconPath: lookOf(session).icon, session };
      });
    const placeHolder = items.length ? "Choose a session" : "There are no sessions yet";
    return (await vscode.window.showQuickPick(items, { placeHolder, matchOnDescription: true }))?.session;
  }
}
