import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { messageOf } from "../../common/bridge";
import { isReady } from "../../common/providers";
import { inert } from "../notify";
import type { Services } from "../services";
import { checkMark, separator } from "./picker-items";

type Item = vscode.QuickPickItem & { model?: string; provider?: p.ProviderInfo };

const rank = (provider: p.ProviderInfo) => (isReady(provider) ? 0 : provider.problem ? 2 : 1);

/**
 * The providers, and below them the models of the chosen one, so that no row moves when the models come. It takes a name
 * that is not listed. It stays open for another provider's models, since a second picker could lose the focus.
 */
export class ModelPicker {
  readonly #picker = vscode.window.createQuickPick<Item>();
  #provider = "";
  #models: Item[] = [];
  #providers?: p.ProviderInfo[];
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

  /** It then looks again, since a CLI may have been installed meanwhile. */
  async #listProviders(): Promise<void> {
    const { catalog } = this.services;
    const known = await catalog.listProviders().catch(() => []);
    const sorted = (this.#providers = known.toSorted((a, b) => rank(a) - rank(b)));
    this.#draw();
    const checked = await catalog.checkProviders().catch(() => known);
    if (JSON.stringify(checked) === JSON.stringify(known)) return;
    this.#providers = sorted.map((old) => checked.find(({ name }) => name === old.name) ?? old);
    this.#draw();
  }

  async #listModels(provider: string, title: string): Promise<void> {
    this.#loading.abort();
    const { signal } = (this.#loading = new AbortController());
    const isPresent = provider === this.status.provider;
    const standard: Item = { label: "Default", iconPath: checkMark(isPresent && !this.status.model) };
    const itemOf = ({ id, name = id }: p.ModelInfo): Item => ({
      label: inert(name),
      description: name === id ? undefined : inert(id),
      iconPath: checkMark(isPresent && id === this.status.model),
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
    if (this.#loading.signal.aborted || !this.#providers) return;
    const picker = this.#picker;
    const model = picker.value.trim();
    const isNew = model && !this.#models.some((item) => item.model === model);
    picker.items = [
      separator("providers"),
      ...this.#providers.map((provider) => ({
        label: provider.title,
        description: provider.problem ? "not set up" : provider.auth?.source,
        iconPath: checkMark(provider.name === this.#provider),
        provider,
      })),
      separator("models"),
      ...this.#models,
      ...(isNew ? [{ label: `Use “${inert(model)}”`, iconPath: checkMark(false), model }] : []),
    ];
    const present = this.#models.filter((item) => item.model === this.status.model);
    if (!model) picker.activeItems = present.length ? present : this.#models.slice(0, 1);
  }
}
