import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import type { Match } from "../../common/chat";
import { age } from "../../common/format";
import type { Chats } from "../chat/chats";
import { inert } from "../notify";
import { byLastUse, lastUse, sessionTitle, unlessMissing } from "../server/catalog";
import type { Services } from "../services";
import { lookOf } from "../sidebar/status";

/** A command's argument: a row of the tree, or a page's choice. From the palette it is empty. */
export interface Target {
  agentId?: string;
  sessionId?: string;
  provider?: string;
  /** Where to open the session. */
  match?: Match;
  /** The ids of the sessions to choose from. */
  among?: string[];
  /** One that `provider` keeps. */
  conversation?: p.ProviderSession;
  /** VS Code passes no row while it redraws the tree. The active chat must not stand in for it. */
  lost?: boolean;
}

function deleted(what: "agent" | "session"): never {
  throw new Error(`That ${what} has been deleted.`);
}

/** Finds what a command is meant for, and asks when it cannot tell. */
export class Targets {
  constructor(
    private readonly services: Services,
    private readonly chats: Chats,
  ) {}

  async session(target: Target): Promise<p.Session | undefined> {
    const { server, catalog } = this.services;
    const session_id = this.#sessionId(target);
    if (session_id) return (await unlessMissing(server.sessionRead({ session_id })))?.session ?? deleted("session");
    await catalog.whenLoaded();
    return this.pickSession([...catalog.sessions.values()]);
  }

  async agent(target: Target): Promise<p.Agent | undefined> {
    const { server, catalog } = this.services;
    const agent_id = target.agentId ?? catalog.sessions.get(this.#sessionId(target) ?? "")?.agent_id;
    if (agent_id) return (await catalog.readAgent(agent_id)) ?? deleted("agent");
    const { agents } = await server.agentList();
    const items = agents.map((agent) => ({
      label: inert(catalog.agentName(agent)),
      description: agent.config.workspace,
      agent,
    }));
    const placeHolder = items.length ? "Choose an agent" : "There are no agents yet";
    return (await vscode.window.showQuickPick(items, { placeHolder, ignoreFocusOut: true }))?.agent;
  }

  async pickSession(sessions: p.Session[]): Promise<p.Session | undefined> {
    const { catalog } = this.services;
    const items = sessions.toSorted(byLastUse).map((session) => {
      const agent = catalog.agents.get(session.agent_id);
      const description = [agent && catalog.agentName(agent), age(lastUse(session))].filter(Boolean).join(" · ");
      return { label: inert(sessionTitle(session)), description, iconPath: lookOf(session).icon, session };
    });
    const placeHolder = items.length ? "Choose a session" : "There are no sessions yet";
    const options = { placeHolder, matchOnDescription: true, ignoreFocusOut: true };
    return (await vscode.window.showQuickPick(items, options))?.session;
  }

  #sessionId({ sessionId, lost }: Target): string | undefined {
    return sessionId ?? (lost ? undefined : this.chats.active?.sessionId);
  }
}
