import { HostlerError } from "hostler-client";
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import type { Draft, FormActions, FormSetup, FormState, Subject, Values } from "../../common/agent-form";
import { configPatch, hasConflict, merged } from "../../common/config-edits";
import { isEqual } from "../../common/objects";
import { isReady, needsForm } from "../../common/providers";
import { fileColumn } from "../columns";
import { browseFolder } from "../folders";
import { inert } from "../notify";
import type { Services } from "../services";
import { Page, PANEL_OPTIONS } from "./page";

const VIEW = "hostler.agent";

/** Names a form, and its unsaved edits in the window's storage. */
function keyOf({ agentId, provider = "" }: Subject): string {
  return agentId ? `draft of agent ${agentId}` : `draft of new agent ${provider}`;
}

/** The forms that create and edit agents: one for each subject. */
export class AgentForms {
  readonly #panels = new Map<string, vscode.WebviewPanel>();

  constructor(private readonly services: Services) {
    services.context.subscriptions.push(
      vscode.window.registerWebviewPanelSerializer(VIEW, {
        deserializeWebviewPanel: (panel, subject?: Subject) => Promise.resolve(this.#adopt(panel, subject ?? {})),
      }),
      services.server.onAgent(({ agent_id, agent }) => {
        const key = keyOf({ agentId: agent_id });
        if (!agent && !this.#panels.has(key)) void services.context.workspaceState.update(key, undefined);
      }),
    );
  }

  open(subject: Subject): void {
    const open = this.#panels.get(keyOf(subject));
    if (open) open.reveal();
    else this.#adopt(vscode.window.createWebviewPanel(VIEW, "Agent", fileColumn(), PANEL_OPTIONS), subject);
  }

  #adopt(panel: vscode.WebviewPanel, subject: Subject): void {
    const form = new AgentForm(this.services, panel, subject);
    this.#panels.set(keyOf(subject), panel);
    panel.onDidDispose(async () => {
      this.#panels.delete(keyOf(subject));
      if (!form.draft) return;
      const message = inert(`“${form.title}” is not saved. Your edits are kept until you open it again.`);
      if (await vscode.window.showInformationMessage(message, "Open Again")) this.open(subject);
    });
  }
}

class AgentForm {
  /** That of the tab, which cannot be read once it is closed. */
  title: string;
  readonly #page: Page<FormActions, FormState>;
  #state: FormState = { providers: [] };

  constructor(
    private readonly services: Services,
    private readonly panel: vscode.WebviewPanel,
    private readonly subject: Subject,
  ) {
    const { context, server } = services;
    const { agentId } = subject;
    this.title = agentId ? panel.title : "New Agent";
    this.#page = new Page<FormActions, FormState>(context, panel, "agent", {
      open: () => this.#open(),
      models: async (provider) =>
        (await server.providerModels({ provider, agent_id: this.#state.stored && agentId })).models,
      validate: async (values) => (await server.configValidate({ config: asConfig(values) })).problems,
      keep: (draft) => this.#keep(isEqual(draft.base, draft.values) ? undefined : draft),
      create: (values) => problemsOf(this.#create(values)),
      update: (draft) => problemsOf(this.#update(draft)),
      discard: () => this.#close(),
      browse: browseFolder,
      follow: async (link) => vscode.commands.executeCommand(`hostler.${link}`, { agentId }),
    });
    const listener = server.onAgent(({ agent_id, agent }) => {
      if (agent_id === agentId) this.#change({ stored: agent && { ...agent.config } });
    });
    panel.onDidDispose(() => void listener.dispose());
  }

  get draft(): Draft | undefined {
    return this.services.context.workspaceState.get(keyOf(this.subject));
  }

  async #open(): Promise<FormSetup> {
    const { server, catalog } = this.services;
    const providers = catalog.providers ?? (await catalog.listProviders());
    const agent = await this.#read();
    if (this.subject.agentId && !agent && !this.draft) throw new Error("This agent has been deleted.");
    if (agent) this.title = `Agent: ${catalog.agentName(agent)}`;
    this.panel.title = this.title;
    const stored = agent && { ...agent.config };
    const base = stored ?? (await this.#defaults(providers));
    this.#state = { stored, providers };
    catalog.checkProviders().then(
      (checked) => this.#change({ providers: checked }),
      () => undefined,
    );
    return {
      ...this.#state,
      subject: this.subject,
      draft: this.draft ?? { base, values: base },
      remote: server.remote,
    };
  }

  async #defaults(providers: p.ProviderInfo[]): Promise<Values> {
    const { server } = this.services;
    const usable = providers.find(isReady) ?? providers.find((provider) => !needsForm(provider));
    const workspace = server.remote ? undefined : vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
    const { default_provider } = await server.settingsRead();
    return { workspace, provider: this.subject.provider ?? default_provider ?? usable?.name };
  }

  async #read(): Promise<p.Agent | undefined> {
    return this.subject.agentId ? this.services.catalog.readAgent(this.subject.agentId) : undefined;
  }

  async #create(values: Values): Promise<void> {
    const { agent } = await this.services.server.agentCreate({ config: asConfig(values) });
    this.#close();
    void vscode.commands.executeCommand("hostler.newSession", { agentId: agent.agent_id });
  }

  async #update(draft: Draft): Promise<void> {
    const agent = await this.#read();
    if (!agent) return this.#change({ stored: undefined });
    const stored = { ...agent.config };
    if (hasConflict(draft, stored)) return this.#change({ stored });
    const patch = configPatch(stored, merged(draft, stored, "draft"));
    await this.services.server.configUpdate({ agent_id: agent.agent_id, patch });
    this.#close();
  }

  #change(change: Partial<FormState>): void {
    this.#state = { ...this.#state, ...change };
    this.#page.push(this.#state);
  }

  #keep(draft?: Draft): void {
    void this.services.context.workspaceState.update(keyOf(this.subject), draft);
  }

  #close(): void {
    this.#keep(undefined);
    this.panel.dispose();
  }
}

function asConfig(values: Values): p.AgentConfig {
  return values as unknown as p.AgentConfig;
}

async function problemsOf(saving: Promise<void>): Promise<p.Problem[]> {
  try {
    await saving;
    return [];
  } catch (error) {
    if (error instanceof HostlerError && error.data?.problems?.length) return error.data.problems;
    throw error;
  }
}
