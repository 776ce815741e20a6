import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import type { Chats } from "../chat/chats";
import { ComparePage } from "../compare/page";
import { reportError } from "../notify";
import { AgentForms } from "../pages/agent-form";
import { SetupPage } from "../pages/setup";
import { openCommandSetting } from "../server/command";
import type { Services } from "../services";
import type { Sidebar } from "../sidebar/tree";
import { agentCommands } from "./agents";
import { attachCommands } from "./attach";
import { importAgents } from "./import";
import { newSession, tryMock } from "./new-session";
import { sessionCommands } from "./sessions";
import { type Target, Targets } from "./targets";

type Command = (target: Target, selected?: unknown) => unknown;

/** A double click must not make two sessions. */
const MAKE_A_SESSION = new Set([
  "newSession",
  "newWorktreeSession",
  "forkSession",
  "forkIntoWorktree",
  "adoptConversation",
  "tryMock",
]);

export function registerCommands(services: Services, chats: Chats, sidebar: Sidebar, log: vscode.OutputChannel): void {
  const { context, server, catalog } = services;
  const targets = new Targets(services, chats);
  const forms = new AgentForms(services);
  const setup = new SetupPage(services);
  const compare = new ComparePage(services);

  async function openOneOf(sessions: p.Session[]): Promise<void> {
    const session = sessions.length > 1 ? await targets.pickSession(sessions) : sessions[0];
    if (session) chats.open(session.session_id);
  }

  const commands: Record<string, Command> = {
    ...commandsOn(sessionCommands(services, chats), (target) => targets.session(target)),
    ...commandsOn(agentCommands(services, forms), (target) => targets.agent(target)),
    ...attachCommands(services, chats),
    newSession: (target) => newSession(services, chats, target),
    newWorktreeSession: (target) => newSession(services, chats, target, true),
    compareProviders: () => compare.show(),
    newAgent: ({ provider }) => forms.open({ provider }),
    tryMock: () => tryMock(services, chats),
    importAgents: () => importAgents(services),
    async openSession({ sessionId, match, among }) {
      if (sessionId) return match ? chats.open(sessionId).reveal(match) : chats.open(sessionId);
      if (among) return openOneOf(among.flatMap((id) => catalog.sessions.get(id) ?? []));
      await catalog.whenLoaded();
      if (catalog.sessions.size === 0) return newSession(services, chats, {});
      const chosen = await targets.pickSession([...catalog.sessions.values()]);
      return chosen && chats.open(chosen.session_id);
    },
    openWaiting: () => openOneOf(catalog.withStatus("waiting")),
    searchSessions: () => sidebar.search.ask(),
    clearSearch: () => sidebar.search.setQuery(""),
    showMoreMatches: () => sidebar.search.loadMore(),
    showConversations: () => sidebar.terminal.show(),
    refreshConversations: () => sidebar.terminal.refresh(),
    showMoreConversations: () => sidebar.terminal.loadMore(),
    async adoptConversation({ provider, conversation }) {
      if (provider && conversation) chats.begin(await sidebar.terminal.adopt(provider, conversation));
    },
    focusChat: () => (chats.latest ? chats.latest.focus() : vscode.commands.executeCommand("hostler.openSession")),
    moveChatToSideBar: () => chats.moveToSideBar(),
    moveChatToTab: () => chats.moveToTab(),
    showSetup: () => setup.show(),
    showLog: () => log.show(),
    restartServer: () => server.restart(),
    installServer: () => server.state.type === "missing" && server.restart({ install: true }),
    cancelInstall: () => server.cancelInstall(),
    openSettings: openCommandSetting,
    manageTrust: () => vscode.commands.executeCommand("workbench.trust.manage"),
  };

  for (const [name, action] of Object.entries(commands)) {
    const command = MAKE_A_SESSION.has(name) ? oneAtATime(action) : action;
    const run = async (...args: [Target?, unknown?]) => {
      const [target, selected] = args;
      try {
        await command(target ?? { lost: args.length > 0 }, selected);
      } catch (error) {
        reportError(error);
      }
    };
    context.subscriptions.push(vscode.commands.registerCommand(`hostler.${name}`, run));
  }
}

/** Ignores the command while it still runs for the same target. */
function oneAtATime(command: Command): Command {
  const running = new Set<string>();
  return async (target) => {
    const key = JSON.stringify([target.agentId, target.sessionId, target.provider, target.conversation]);
    if (running.has(key)) return;
    running.add(key);
    try {
      await command(target);
    } finally {
      running.delete(key);
    }
  };
}

/** Makes commands of actions on a session or an agent. */
function commandsOn<T>(
  actions: Record<string, (subject: T) => unknown>,
  find: (target: Target) => Promise<T | undefined>,
) {
  const commandOf = (action: (subject: T) => unknown) => async (target: Target) => {
    const subject = await find(target);
    if (subject) await action(subject);
  };
  return Object.fromEntries(Object.entries(actions).map(([name, action]) => [name, commandOf(action)]));
}
