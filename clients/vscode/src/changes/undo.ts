/** Revert, Redo and Rewind. The server decides which files they touch, and a dry run names those in the dialog. */
import { HostlerError } from "hostler-client";
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { plural } from "../../common/format";
import { isEqual } from "../../common/objects";
import { confirm, inert, shortList } from "../notify";
import type { Server } from "../server/server";
import { fork } from "./fork";

const WITH_FILES = "Rewind and Revert Files";
const WITHOUT_FILES = "Rewind Only";

/** A single file needs no dialog, since the user has just pointed at it and Redo takes its place. */
export async function revert(server: Server, params: p.TurnRevertParams): Promise<void> {
  if (params.paths) return warnOfLeftovers("Not reverted", await server.turnRevert(params));
  const plan = await planOf(server, params);
  if (await confirm("Revert this turn's changes?", describe(plan), "Revert"))
    await revertAsPlanned(server, params, plan);
}

export async function redo(server: Server, params: p.TurnRevertParams): Promise<void> {
  warnOfLeftovers("Not applied again", await server.turnReapply(params));
}

/** Forks the session from before a turn. If the user agrees, it first reverts that turn and all later ones. */
export async function rewind(server: Server, session_id: string, turn_id: string): Promise<p.Session | undefined> {
  const params = { session_id, turn_id, later_turns: true };
  const plan = await planOf(server, params).catch((error: unknown) => {
    if (error instanceof HostlerError) return error;
    throw error;
  });
  const choice = await askAboutFiles(plan);
  if (!choice) return undefined;
  if (choice === WITH_FILES && !(plan instanceof HostlerError)) await revertAsPlanned(server, params, plan);
  return fork(server, { session_id, before_turn_id: turn_id });
}

function planOf(server: Server, params: p.TurnRevertParams): Promise<p.TurnRevertResult> {
  return server.turnRevert({ ...params, dry_run: true });
}

/** Another turn can end while the dialog is open, and the user has not agreed to lose its changes. */
async function revertAsPlanned(server: Server, params: p.TurnRevertParams, plan: p.TurnRevertResult): Promise<void> {
  const { turn_ids, paths } = await planOf(server, params);
  if (!isEqual([turn_ids, paths], [plan.turn_ids, plan.paths])) {
    throw new Error("The session changed while the dialog was open, so nothing was reverted. Try again.");
  }
  warnOfLeftovers("Not reverted", await server.turnRevert(params));
}

async function askAboutFiles(plan: p.TurnRevertResult | HostlerError): Promise<string | undefined> {
  const ask = (message: string, files: string, ...buttons: string[]) => {
    const detail = `A fork goes on from before this turn. This session is kept.\n\n${files}`;
    return vscode.window.showWarningMessage(message, { modal: true, detail }, ...buttons, WITHOUT_FILES);
  };
  if (plan instanceof HostlerError) return ask("The files cannot be reverted. Rewind without them?", plan.message);
  if (plan.paths.length) return ask("Revert the files too?", describe(plan), WITH_FILES);
  return plan.not_reverted.length ? ask("Rewind without the files?", describe(plan)) : WITHOUT_FILES;
}

function describe({ paths, not_reverted }: p.TurnRevertResult): string {
  const section = (title: string, lines: string[]) => (lines.length ? [title, ...shortList(lines)].join("\n") : []);
  return [
    section(`${plural(paths.length, "file")} will be put back:`, paths),
    section("Not reverted:", not_reverted.map(lineOf)),
  ]
    .flat()
    .join("\n\n");
}

function warnOfLeftovers(title: string, { not_reverted }: p.TurnRevertResult): void {
  const lines = shortList(not_reverted.map(lineOf));
  if (lines.length) void vscode.window.showWarningMessage(inert(`${title}: ${lines.join(" ")}`));
}

function lineOf({ path, reason }: p.NotReverted): string {
  return path ? `${path}: ${reason}` : reason;
}
