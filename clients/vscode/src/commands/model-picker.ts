import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { messageOf } from "../../common/bridge";
import { isReady } from "../../common/providers";
import { inert } from "../notify";
import type { Services } from "../services";

type Item = vscode.QuickPickItem & { model?: string; provider?: p.ProviderInfo };

const mark = (current: boolean) => new vscode.ThemeIcon(current ? "check" : "blank");
const rank = (provider: p.ProviderInfo) => (isReady(provider) ? 0 : provider.problem ? 2 : 1);

/**
 * One provider's models, and below them the other providers. It works before the lists have come, and takes a name
 * that is not listed. It stays open for another provider's models, since a second picker could lose the focus.
 */
export class ModelPicker {
  readonly #picker = vscode.window.createQuickPick<Item>();
  #provider = "";
  #models: Item[] = [];
  #providers: p.ProviderInfo[] = [];
  #loading = new AbortController();

  constructor(
    private readonly services: Services,
    private readonly session: p.Session,
    private readonly status: p.SessionStatusResult,
    options: { ignoreFocusOut: boolean },
  ) {
    Object.assign(this.#picker, options, { matchOnDescription: true, keepScrollPosition: true });
  }

  ask(): Promise<{ provider: string; model?: string } | undefined> {
    const picker = this.#picker;
    picker.onDidChangeValue(() => this.#draw());
    void this.#listModels(this.status.provider, this.status.provider_title);
    void this.#listProviders();
    picker.show();
    return new Promise<{ provider: string; model?: string } | undefined>((resolve) => {
      picker.onDidAccept(() => {
        // Enter can come before the row for a typed name has been drawn.
        const { provider, model }: Partial<Item> = picker.selectedItems[0] ?? { model: picker.value.trim() };
        if (provider) void this.#listModels(provider.name, provider.title);
        else resolve({ provider: this.#provider, model: model || undefined });
      });
      picker.onDidHide(() => resolve(undefined));
    }).finally(() => {
      this.#loading.abort();
      picker.dispose();
    });
  }

  async #listProviders(): Promise<void> {
    const providers = await this.services.catalog.listProviders().catch(() => []);
    this.#providers = providers.toSorted((a, b) => rank(a) - rank(b));
    this.#draw();
  }

  async #listModels(provider: string, title: string): Promise<void> {
    this.#loading.abort();
    const { signal } = (this.#loading = new AbortController());
    const isPresent = provider === this.status.provider;
    const standard: Item = { label: "Default", iconPath: mark(isPresent && !this.status.model) };
    const itemOf = ({ id, name = id }: p.ModelInfo): Item => ({
      label: inert(name),
      description: name === id ? undefined : inert(id),
      iconPath: mark(isPresent && id === this.status.model),
      model: id,
    });
    const placeholder = `Choose a model, or type its name${isPresent ? "" : `. ${title} is told what was said so far.`}`;
    Object.assign(this.#picker, { title: `${title} Model`, placeholder, value: "", busy: true });
    this.#provider = provider;
    this.#models = [standard];
    this.#draw();

    const items = await this.services.server.providerModels({ provider, agent_id: this.session.agent_id }, signal).then(
      ({ models }) => [standard, ...models.map(itemOf)],
      (error: unknown) => [{ ...standard, detail: inert(messageOf(error)) }],
    );
    if (signal.aborted) return;
    this.#models = items;
    this.#picker.busy = false;
    this.#draw();
  }

  #draw(): void {
    if (this.#loading.signal.aborted) return;
    const model = this.#picker.value.trim();
    const isNew = model && !this.#models.some((item) => item.model === model);
    const others = this.#providers.filter(({ name }) => name !== this.#provider);
    this.#picker.items = [
      ...this.#models,
      { label: "other providers", kind: vscode.QuickPickItemKind.Separator },
      ...others.map((provider) => ({
        label: provider.title,
        description: provider.problem ? "not set up" : provider.auth?.source,
        iconPath: new vscode.ThemeIcon("plug"),
        provider,
      })),
      ...(isNew ? [{ label: `Use “${inert(model)}”`, iconPath: mark(false), model }] : []),
    ];
  }
}
