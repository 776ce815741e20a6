import * as vscode from "vscode";

import { plural } from "../../common/format";
import { inert } from "../notify";
import type { Services } from "../services";
import { agentRows } from "./agent-rows";
import type { Row } from "./row";
import { Search } from "./search";
import { TerminalGroup } from "./terminal-group";

const REDRAW_DELAY_MS = 50;
const AGE_INTERVAL_MS = 60_000;

/** The sidebar: the agents and the conversations from the terminal, or else what a search has found. */
export class Sidebar implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  readonly search: Search;
  readonly terminal: TerminalGroup;
  readonly #changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.#changed.event;
  readonly #view = vscode.window.createTreeView("hostler.agents", { treeDataProvider: this, showCollapseAll: true });
  readonly #ageing = setInterval(() => this.#redrawSoon(), AGE_INTERVAL_MS);
  // VS Code finds a command's row by identity, so a redraw must give the same objects.
  readonly #rows = new Map<string, Row>();
  #redraw?: NodeJS.Timeout;

  constructor(private readonly services: Services) {
    const redraw = () => this.#redrawSoon();
    this.search = new Search(services, redraw);
    this.terminal = new TerminalGroup(services, redraw);
    services.catalog.onChange(redraw);
    services.server.onState(redraw);
    this.#view.onDidCollapseElement(({ element }) => this.terminal.noteCollapsed(element));
  }

  getChildren(parent?: Row): Row[] {
    return (parent ? (parent.children?.() ?? []) : this.#roots()).map((row) => {
      const kept = Object.assign(this.#rows.get(row.item.id) ?? row, row);
      this.#rows.set(row.item.id, kept);
      return kept;
    });
  }

  getTreeItem(row: Row): vscode.TreeItem {
    return row.item;
  }

  dispose(): void {
    clearInterval(this.#ageing);
    clearTimeout(this.#redraw);
    this.#view.dispose();
  }

  #roots(): Row[] {
    const { catalog } = this.services;
    if (!catalog.loaded) return [];
    catalog.listProviders().catch(() => undefined); // For their titles.
    return this.search.query ? this.search.rows() : [...agentRows(this.services), ...this.terminal.rows()];
  }

  #redrawSoon(): void {
    this.#redraw ??= setTimeout(() => {
      this.#redraw = undefined;
      const { catalog, server } = this.services;
      const waiting = catalog.withStatus("waiting").length;
      const tooltip = waiting ? `${plural(waiting, "session")} waiting for an answer` : "";
      this.#view.badge = { value: waiting, tooltip };
      const problem = server.state.type === "reconnecting" ? "Reconnecting to the server…" : catalog.storeProblem;
      this.#view.message = problem ? inert(problem) : this.search.summary();
      this.#changed.fire(undefined);
    }, REDRAW_DELAY_MS);
  }
}
