import * as vscode from "vscode";

import type { CompareActions, ComparePush, Task } from "../../common/compare";
import { isReady } from "../../common/providers";
import { fileColumn } from "../columns";
import { chooseWorkspace } from "../folders";
import { Page, PANEL_OPTIONS } from "../pages/page";
import { UntrustedError } from "../server/server";
import type { Services } from "../services";
import { Comparison, type SavedComparison } from "./comparison";

const VIEW = "hostler.compare";
const SAVED = "comparison";

/** The Compare Providers tab. A window has one comparison at a time, which outlasts the tab and a reload. */
export class ComparePage {
  #open?: { panel: vscode.WebviewPanel; page: Page<CompareActions, ComparePush> };
  #comparison?: Comparison;
  #drawn?: string;

  constructor(private readonly services: Services) {
    services.context.subscriptions.push(
      vscode.window.registerWebviewPanelSerializer(VIEW, {
        deserializeWebviewPanel: (panel) => Promise.resolve(this.#open ? void panel.dispose() : this.#adopt(panel)),
      }),
      services.catalog.onChange(() => this.#drawState()),
    );
  }

  show(): void {
    if (this.#open) this.#open.panel.reveal();
    else this.#adopt(vscode.window.createWebviewPanel(VIEW, "Compare Providers", fileColumn(), PANEL_OPTIONS));
  }

  #adopt(panel: vscode.WebviewPanel): void {
    const page = new Page<CompareActions, ComparePush>(this.services.context, panel, "compare", this.#actions());
    this.#open = { panel, page };
    panel.onDidDispose(() => (this.#open = undefined));
  }

  #actions(): CompareActions {
    const { context, catalog } = this.services;
    const current = () => {
      if (!this.#comparison) throw new Error("The comparison has ended.");
      return this.#comparison;
    };
    return {
      open: async () => {
        await catalog.whenLoaded();
        catalog.checkProviders().catch(() => undefined); // For their titles.
        this.#drawn = undefined;
        const saved = context.workspaceState.get<SavedComparison>(SAVED);
        this.#set(this.#comparison ?? (saved && this.#follow(saved)));
      },
      async providers() {
        const usable = (await catalog.listProviders()).filter(({ problem }) => !problem);
        return usable.map((provider) => ({ name: provider.name, title: provider.title, ready: isReady(provider) }));
      },
      start: (task) => this.#start(task),
      stop: () => current().stop(),
      retry: (provider) => current().entry(provider).retry(),
      runCheck: (provider) => void current().entry(provider).runCheck(),
      openChat: async (provider) =>
        vscode.commands.executeCommand("hostler.openSession", { sessionId: current().sessionId(provider) }),
      openChange: (provider, path, other) => current().openChange(provider, path, other),
      apply: (provider) => current().apply(provider),
      undo: () => current().undo(),
      finish: async () => {
        if (await current().finish()) this.#set(undefined);
      },
    };
  }

  async #start(task: Task): Promise<void> {
    if (!vscode.workspace.isTrusted) throw new UntrustedError();
    const workspace = await chooseWorkspace(this.services.server);
    if (!workspace || this.#comparison) return;
    this.#set(this.#follow({ task, workspace, entries: task.providers.map((provider) => ({ provider })) }));
  }

  #follow(saved: SavedComparison): Comparison {
    return new Comparison(this.services, saved, (what) => {
      if (what === "saved") this.#save();
      if (what === "diffs") this.#drawDiffs();
      this.#drawState();
    });
  }

  #set(comparison?: Comparison): void {
    this.#comparison = comparison;
    this.#save();
    this.#drawDiffs();
    this.#drawState();
  }

  #save(): void {
    void this.services.context.workspaceState.update(SAVED, this.#comparison?.saved);
  }

  #drawDiffs(): void {
    this.#open?.page.push({ type: "diffs", diffs: this.#comparison?.diffs() ?? {} });
  }

  #drawState(): void {
    // Until the saved comparison has been taken up, an empty state would show the form.
    if (!this.#open || (!this.#comparison && this.services.context.workspaceState.get(SAVED))) return;
    const push = { type: "state", comparison: this.#comparison?.state() } as const;
    const drawn = JSON.stringify(push);
    if (drawn !== this.#drawn) this.#open.page.push(push);
    this.#drawn = drawn;
  }
}
