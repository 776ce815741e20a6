/** The setting that says where chats open. */
import * as vscode from "vscode";

import type { Place } from "./chat";

export const LOCATION = "hostler.chatLocation";

export function opensInSideBar(): boolean {
  return vscode.workspace.getConfiguration().get(LOCATION) === "sideBar";
}

/** A workspace's own value would hide the user's, so it is the one to change. */
export async function openFromNowOn(kind: Place["kind"]): Promise<void> {
  const settings = vscode.workspace.getConfiguration();
  const { Global, Workspace } = vscode.ConfigurationTarget;
  await settings.update(LOCATION, kind, settings.inspect(LOCATION)?.workspaceValue ? Workspace : Global);
}
