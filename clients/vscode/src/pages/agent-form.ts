import { HostlerError } from "hostler-client";
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import type { FormActions, Values } from "../../common/agent-form";
import { isReady, needsForm } from "../../common/providers";
import { fileColumn } from "../columns";
import { browseFolder } from "../folders";
import type { Services } from "../services";
import { configPatch } from "./config-patch";
import { Page, PANEL_OPTIONS } from "./page";

const VIEW = "hostler.agent";

interface Subject {
  agentId?: string;
  provider?: string;
}

/** The forms that create and edit agents: one for each agent, and one for a new one. */
export class AgentForms {
  readonly #panels = new Map<string | undefined, vscode.WebviewPanel>();

  constructor(private readonly services: Services) {
    services.context.subscriptions.push(
      vscode.window.registerWebviewPanelSerializer(VIEW, {
        deserializeWebviewPanel: (panel, subject?: Subject) => Promise.resolve(this.#adopt(panel, subject ?? {})),
      }),
    );
  }

  open(subject: Subject): void {
    const open = this.#panels.get(subject.agentId);
    if (open) open.reveal();
    else this.#adopt(vscode.window.createWebviewPanel(VIEW, "Agent", fileColumn(), PANEL_OPTIONS), subject);
  }

  #adopt(panel: vscode.WebviewPanel, subject: Subject): void {
    this.#panels.set(subject.agentId, panel);
    panel.onDidDispose(() => this.#panels.delete(subject.agentId));
    new Page(this.services.context, panel, "agent", formActions(this.services, panel, subject));
  }
}

function formActions({ server, catalog }: Services, panel: vscode.WebviewPanel, subject: Subject): FormActions {
  const { agentId } = subject;
  const asConfig = (values: Values) => values as unknown as p.AgentConfig;

  async function store(values: Values, base: Values): Promise<void> {
    if (agentId) {
      await server.configUpdate({ agent_id: agentId, patch: configPatch(base, values) });
      panel.dispose();
    } else {
      const { agent } = await server.agentCreate({ config: asConfig(values) });
      panel.dispose();
      void vscode.commands.executeCommand("hostler.newSession", { agentId: agent.agent_id });
    }
  }

  return {
    async open() {
      const agent = agentId ? (await server.configRead({ agent_id: agentId })).agent : undefined;
      const providers = await catalog.listProviders();
      panel.title = agent ? `Agent: ${catalog.agentName(agent)}` : "New Agent";
      const usable = providers.find(isReady) ?? providers.find((provider) => !needsForm(provider));
      const workspace = server.remote ? undefined : vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
      const { default_provider } = await server.settingsRead();
      const defaults = { workspace, provider: subject.provider ?? default_provider ?? usable?.name };
      return { agent, defaults, providers, remote: server.remote };
    },
    models: async (provider) => (await server.providerModels({ provider, agent_id: agentId })).models,
    validate: async (values) => (await server.configValidate({ config: asConfig(values) })).problems,
    async save(values, base) {
      try {
        await store(values, base);
        return [];
      } catch (error) {
        if (error instanceof HostlerError && error.data?.problems?.length) return error.data.problems;
        throw error;
      }
    },
    cancel: () => void panel.dispose(),
    browse: browseFolder,
    follow: async (link) => vscode.commands.executeCommand(`hostler.${link}`, { agentId }),
  };
}
