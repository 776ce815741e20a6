import { homedir } from "node:os";
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { remoteOpenCommand } from "../server/command";
import { UntrustedError } from "../server/server";
import type { Services } from "../services";

/** Hands the conversation to the provider's own terminal UI. No shell reads the command. */
export async function openInTerminal(services: Services, session: p.Session): Promise<void> {
  const { argv, env, unset_env = [], cwd } = await launchOf(services, session);
  const [shellPath, ...shellArgs] = argv;
  const unset = Object.fromEntries(unset_env.map((name) => [name, null]));
  const name = services.catalog.providerTitle(session.provider);
  const iconPath = new vscode.ThemeIcon("hubot");
  vscode.window
    .createTerminal({ name, iconPath, shellPath, shellArgs, cwd, env: { ...unset, ...env }, isTransient: true })
    .show();
}

async function launchOf({ server }: Services, { session_id }: p.Session) {
  if (!server.remote) return server.sessionLaunch({ session_id });
  if (!vscode.workspace.isTrusted) throw new UntrustedError();
  const argv = remoteOpenCommand(server.command, session_id);
  if (!argv) throw new Error(`Run this on the server's machine: hostler open ${session_id}`);
  await server.sessionLaunch({ session_id }); // A refusal would be lost with a terminal that closes at once.
  return { argv, env: {}, unset_env: [], cwd: homedir() }; // Where the server command itself runs.
}
