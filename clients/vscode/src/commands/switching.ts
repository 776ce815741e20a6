/** The pickers that move a live session to another provider, model or effort. */
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { messageOf } from "../../common/bridge";
import { capitalized } from "../../common/format";
import { EFFORTS, isReady } from "../../common/providers";
import { effortOf } from "../server/catalog";
import type { Services } from "../services";

type Change = { [Field in keyof p.ProviderChoice]: p.ProviderChoice[Field] | null };

const mark = (current: boolean) => new vscode.ThemeIcon(current ? "check" : "blank");

export async function pickModel(services: Services, session: p.Session): Promise<void> {
  const provider = await pickProvider(services, session);
  const picked = provider && (await pickModelOf(services, session, provider));
  if (!picked) return;
  const isAnother = provider.name !== session.provider;
  await switchTo(
    services,
    session,
    isAnother ? { provider: provider.name, model: picked.model } : { model: picked.model ?? null },
  );
}

export async function pickEffort(services: Services, session: p.Session): Promise<void> {
  const current = effortOf(session, services.catalog.agents.get(session.agent_id));
  const items = [undefined, ...EFFORTS].map((effort) => ({
    label: capitalized(effort ?? "default"),
    iconPath: mark(effort === current),
    effort,
  }));
  const picked = await vscode.window.showQuickPick(items, { placeHolder: "How hard the model thinks" });
  if (picked) await switchTo(services, session, { effort: picked.effort ?? null });
}

/** Only what the user chose is sent. The server keeps the rest, and resets a field that is null. */
async function switchTo({ server }: Services, { session_id }: p.Session, change: Change): Promise<void> {
  await server.sessionSwitch({ session_id, override: change as p.ProviderChoice });
}

async function pickProvider({ catalog }: Services, session: p.Session): Promise<p.ProviderInfo | undefined> {
  const rank = (provider: p.ProviderInfo) =>
    provider.name === session.provider ? 0 : isReady(provider) ? 1 : provider.problem ? 3 : 2;
  const items = catalog.listProviders().then((providers) =>
    providers
      .toSorted((a, b) => rank(a) - rank(b))
      .map((provider) => ({
        label: provider.title,
        description: provider.problem ? "not set up" : provider.auth?.source,
        iconPath: mark(provider.name === session.provider),
        provider,
      })),
  );
  const placeHolder = "Choose a provider. Another one is told what was said so far.";
  return (await vscode.window.showQuickPick(items, { title: "Switch Provider or Model", placeHolder }))?.provider;
}

type ModelItem = vscode.QuickPickItem & { model?: string };

/** The picker works before the list of models has come, and takes a name that is not on the list. */
function pickModelOf({ server }: Services, session: p.Session, provider: p.ProviderInfo) {
  const current = provider.name === session.provider ? session.model : null;
  const picker = vscode.window.createQuickPick<ModelItem>();
  const loading = new AbortController();
  let listed: ModelItem[] = [{ label: "Default", iconPath: mark(current === undefined) }];
  const draw = () => {
    const model = picker.value.trim();
    const isNew = model && !listed.some((item) => item.model === model);
    picker.items = isNew ? [...listed, { label: `Use “${model}”`, iconPath: mark(false), model }] : listed;
  };
  Object.assign(picker, {
    title: `${provider.title} Model`,
    placeholder: "Choose a model, or type its name",
    busy: true,
  });
  picker.matchOnDescription = true;
  picker.onDidChangeValue(draw);
  draw();
  picker.show();
  void server
    .providerModels({ provider: provider.name, agent_id: session.agent_id }, loading.signal)
    .then(
      ({ models }) => {
        const itemOf = ({ id, name = id }: p.ModelInfo) => ({
          label: name,
          description: name === id ? undefined : id,
          iconPath: mark(id === current),
          model: id,
        });
        listed = [...listed, ...models.map(itemOf)];
      },
      (error: unknown) => (listed = listed.map((item) => ({ ...item, detail: messageOf(error) }))),
    )
    .then(() => {
      if (loading.signal.aborted) return;
      picker.busy = false;
      draw();
    });
  return new Promise<ModelItem | undefined>((resolve) => {
    // Enter can come before the row for a typed name has been drawn.
    picker.onDidAccept(() =>
      resolve(picker.selectedItems[0] ?? { label: "", model: picker.value.trim() || undefined }),
    );
    picker.onDidHide(() => resolve(undefined));
  }).finally(() => {
    loading.abort();
    picker.dispose();
  });
}
