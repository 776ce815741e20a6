import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import type { Catalog } from "../server/catalog";

/**
 * A picker whose items depend on the providers. A CLI can be installed or logged in at any time, and a check takes
 * seconds, so the picker begins with those that are known and is drawn again after a new check.
 */
export function pickWithProviders<Item extends vscode.QuickPickItem>(
  catalog: Catalog,
  itemsOf: (providers: p.ProviderInfo[]) => Item[],
  options: { title?: string; placeholder: string },
): Promise<Item | undefined> {
  const picker = Object.assign(vscode.window.createQuickPick<Item>(), options, { ignoreFocusOut: true, busy: true });
  const known = catalog.providers;
  if (known) picker.items = itemsOf(known);
  picker.show();

  let isOpen = true;
  const redraw = (providers: p.ProviderInfo[]) => {
    if (!isOpen) return;
    picker.busy = false;
    const [items, active] = [itemsOf(providers), picker.activeItems[0]];
    const textOf = (all: readonly Item[]) => JSON.stringify(all.map(({ label, description }) => [label, description]));
    if (textOf(items) === textOf(picker.items)) return; // VS Code ignores a click on an item that has been replaced.
    picker.items = items;
    const same = items.find(({ label }) => label === active?.label);
    if (same) picker.activeItems = [same];
  };
  return new Promise<Item | undefined>((resolve, reject) => {
    (known ? catalog.checkProviders() : catalog.listProviders()).then(redraw, reject);
    picker.onDidAccept(() => picker.selectedItems[0] && resolve(picker.selectedItems[0]));
    picker.onDidHide(() => resolve(undefined));
  }).finally(() => {
    isOpen = false;
    picker.dispose();
  });
}
