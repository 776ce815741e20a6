/** Moves a live session to another provider, model, effort or mode: by a picker, a typed word or a key. */
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { capitalized } from "../../common/format";
import { lookOfMode, modesOnOffer } from "../../common/permissions";
import type { Services } from "../services";
import { ModelPicker } from "./model-picker";
import { checkMark } from "./picker-items";

/** When the palette closes, VS Code gives the focus back to a web view late, which would close the next picker. */
const AFTER_THE_PALETTE = { ignoreFocusOut: true };
const DEFAULT = "default";

export async function pickModel(services: Services, session: p.Session, options = AFTER_THE_PALETTE): Promise<void> {
  const status = await statusOf(services, session);
  const picked = await new ModelPicker(services, session, status, options).ask();
  if (!picked) return;
  const { session_id } = session;
  if (picked.provider === status.provider && !status.is_fallback) await setModel(services, session, picked.model);
  else await services.server.sessionSwitch({ session_id, override: picked });
}

export async function pickEffort(services: Services, session: p.Session, options = AFTER_THE_PALETTE): Promise<void> {
  const status = await statusOf(services, session);
  const items = effortsOf(status).map((effort) => ({
    label: capitalized(effort ?? DEFAULT),
    iconPath: checkMark(effort === status.effort),
    effort,
  }));
  const picked = await vscode.window.showQuickPick(items, { ...options, placeHolder: "How hard the model thinks" });
  if (picked) await update(services, session, { effort: picked.effort ?? null });
}

export async function pickMode(services: Services, session: p.Session, options = AFTER_THE_PALETTE): Promise<void> {
  const status = await statusOf(services, session);
  const items = modesOf(status).map((mode) => {
    const { label, description } = lookOfMode(mode);
    return { label, description, iconPath: checkMark(mode === status.mode), mode };
  });
  const picked = await vscode.window.showQuickPick(items, { ...options, placeHolder: "What runs without asking" });
  if (picked) await updateMode(services, session, picked.mode);
}

export async function setModel(services: Services, session: p.Session, word = DEFAULT): Promise<void> {
  await update(services, session, { model: word.toLowerCase() === DEFAULT ? null : word });
}

export async function setEffort(services: Services, session: p.Session, word: string): Promise<void> {
  const effort = named(word, effortsOf(await statusOf(services, session)), "effort");
  await update(services, session, { effort: effort ?? null });
}

export async function setMode(services: Services, session: p.Session, word: string): Promise<void> {
  await updateMode(services, session, named(word, modesOf(await statusOf(services, session)), "mode"));
}

/** It leaves out full access, which a running turn could use in the moment between two keys. */
export async function cycleMode(services: Services, session: p.Session): Promise<void> {
  const status = await statusOf(services, session);
  const modes = modesOf(status).filter((mode) => mode && mode !== "full");
  const at = modes.indexOf(status.mode);
  await updateMode(services, session, at < 0 && modes.includes("ask") ? "ask" : modes[(at + 1) % modes.length]);
}

function effortsOf({ efforts, provider_title }: p.SessionStatusResult): (p.Effort | undefined)[] {
  if (efforts.length === 0) throw new Error(`${provider_title} has no effort to set.`);
  return [undefined, ...efforts];
}

function modesOf(status: p.SessionStatusResult): (p.Mode | undefined)[] {
  if (status.modes.length === 0) throw new Error(`${status.provider_title} cannot be made to ask, so it has no modes.`);
  return modesOnOffer(status);
}

/** `undefined` for the default. */
function named<T extends string>(word: string, choices: (T | undefined)[], noun: string): T | undefined {
  const wanted = word.toLowerCase().replaceAll("-", "_");
  const found = choices.find((choice) => choice === wanted);
  if (found || wanted === DEFAULT) return found;
  throw new Error(`There is no ${noun} “${word}”. Choose ${choices.filter(Boolean).join(", ")} or ${DEFAULT}.`);
}

function statusOf({ server }: Services, { session_id }: p.Session): Promise<p.SessionStatusResult> {
  return server.sessionStatus({ session_id });
}

function updateMode(services: Services, session: p.Session, mode?: p.Mode): Promise<void> {
  return update(services, session, { permissions: { mode: mode ?? null } });
}

/** Only what the user chose is sent. The server keeps the rest, and resets a field that is null. */
async function update({ server }: Services, { session_id }: p.Session, patch: Record<string, unknown>): Promise<void> {
  await server.sessionUpdate({ session_id, patch });
}
