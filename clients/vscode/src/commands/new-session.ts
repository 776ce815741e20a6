import { mkdirSync } from "node:fs";
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { isReady } from "../../common/providers";
import type { Chat } from "../chat/chat";
import type { Chats } from "../chat/chats";
import { chooseWorkspace, isInWindow, isWindowFolder } from "../folders";
import { inert, whileMakingWorktree } from "../notify";
import { unlessMissing } from "../server/catalog";
import { type Server, UntrustedError } from "../server/server";
import { spawn } from "../server/sessions";
import type { Services } from "../services";
import { separator } from "./picker-items";
import { pickWithProviders } from "./provider-picker";
import type { Target } from "./targets";

type Item = vscode.QuickPickItem & Target & { command?: string };

export async function newSession(
  services: Services,
  chats: Chats,
  target: Target,
  worktree?: true,
): Promise<Chat | undefined> {
  const { server, catalog } = services;
  const begin = async (params: p.SessionSpawnParams) => {
    const make = (signal?: AbortSignal) => spawn(server, { ...params, worktree }, signal);
    return chats.begin(await (worktree ? whileMakingWorktree(make) : make()));
  };
  if (!vscode.workspace.isTrusted) throw new UntrustedError();
  await catalog.whenLoaded();
  const placeholder = worktree ? "Start a session in a worktree with…" : "Start a session with…";
  const choice: Partial<Item> | undefined =
    target.agentId || target.provider ? target : await pickChoice(services, placeholder);
  if (choice?.command) return vscode.commands.executeCommand<undefined>(choice.command);
  if (choice?.agentId) return begin({ agent_id: choice.agentId });
  const workspace = choice && (await chooseWorkspace(server));
  if (!workspace) return undefined;
  const { provider } = choice;
  // Naming a provider pins the session to it. With the usual one the session follows its agent.
  const override = provider === (await usualProvider(server, workspace)) ? undefined : { provider };
  return begin({ workspace, override });
}

/** That of the folder's own agent, or the default if the folder has no agent yet. */
async function usualProvider(server: Server, workspace: string): Promise<string | undefined> {
  const found = await unlessMissing(server.agentFind({ workspace }));
  return found?.agent.config.provider ?? (await server.settingsRead()).default_provider;
}

async function pickChoice(services: Services, placeholder: string): Promise<Item | undefined> {
  const { default_provider } = await services.server.settingsRead();
  return pickWithProviders(services.catalog, (providers) => choices(services, providers, default_provider), {
    placeholder,
  });
}

/** The providers that are ready, which run as the folder's own agent, then the other agents of this window's folders. */
function choices({ server, catalog }: Services, providers: p.ProviderInfo[], defaultProvider?: string): Item[] {
  const agents = [...catalog.agents.values()].filter((agent) => isInWindow(server, agent.config.workspace));
  const own = agents.filter(
    (agent) => agent.is_folder_agent && !server.remote && isWindowFolder(agent.config.workspace),
  );
  const usual = own[0]?.config.provider ?? defaultProvider;
  const offered = providers
    .filter((provider) => provider.name === usual || isReady(provider))
    .sort((a, b) => Number(b.name === usual) - Number(a.name === usual));
  const hasOneFolder = vscode.workspace.workspaceFolders?.length === 1;
  return [
    separator(own[0] && hasOneFolder ? `as ${inert(catalog.agentName(own[0]))}` : "providers"),
    ...offered.map(({ name, title, auth }) => ({
      label: title,
      description: auth?.source,
      iconPath: new vscode.ThemeIcon("plug"),
      provider: name,
    })),
    separator("agents"),
    ...agents
      .filter((agent) => !own.includes(agent))
      .map((agent) => ({
        label: inert(catalog.agentName(agent)),
        description: agent.config.name && catalog.providerTitle(agent.config.provider),
        iconPath: new vscode.ThemeIcon("hubot"),
        agentId: agent.agent_id,
      })),
    separator(""),
    { label: "New Agent…", iconPath: new vscode.ThemeIcon("add"), command: "hostler.newAgent" },
    { label: "Set Up Providers…", iconPath: new vscode.ThemeIcon("tools"), command: "hostler.showSetup" },
  ];
}

export async function tryMock({ server, context }: Services, chats: Chats): Promise<void> {
  await server.ready();
  const workspace = server.remote ? await chooseWorkspace(server) : tourFolder(context);
  if (!workspace) return;
  const provider_config = { type: "mock", scenario: "tour", delay_ms: 30 } as const;
  const session = await spawn(server, { config: { name: "Tour", workspace, provider: "mock", provider_config } });
  chats.begin(session);
  const input = [{ type: "text", text: "The greeting test fails. Can you fix it?" } as const];
  await server.turnStart({ session_id: session.session_id, input });
}

function tourFolder(context: vscode.ExtensionContext): string {
  const open = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
  const folder = open ?? vscode.Uri.joinPath(context.globalStorageUri, "tour").fsPath;
  mkdirSync(folder, { recursive: true });
  return folder;
}
