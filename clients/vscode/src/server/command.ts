/** The command that starts the server. */
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename } from "node:path";
import * as shlex from "shlex";
import * as vscode from "vscode";

import { findPrograms, IS_WINDOWS } from "./programs";

export const SETTING = "hostler.serverCommand";

const RUN_ELSEWHERE = new Set(["ssh", "docker", "podman", "kubectl", "wsl"]);

/** That of the setting, or else the `hostler` on the PATH. Either wins over the extension's own server. */
export function usersCommand(): string[] | undefined {
  // The setting's scope is `machine`, so VS Code ignores a workspace's value.
  const [program, ...args] = splitCommand(vscode.workspace.getConfiguration().get(SETTING, ""));
  if (program) return [program.replace(/^~(?=[/\\])/, homedir), ...args];
  const [found] = findPrograms("hostler");
  return found ? [found, "serve"] : undefined;
}

/** Words are quoted as in a POSIX shell, but on Windows a backslash is part of a path. */
function splitCommand(text: string): string[] {
  if (!IS_WINDOWS) return shlex.split(text);
  return shlex.split(text.replaceAll("\\", "\0")).map((word) => word.replaceAll("\0", "\\"));
}

/** For a person to read or paste. */
export function joinCommand(argv: string[]): string {
  return IS_WINDOWS ? argv.map((word) => (/\s/.test(word) ? `"${word}"` : word)).join(" ") : shlex.join(argv);
}

/** A remote window lists a setting of `machine` scope only among the remote's settings. */
export function openCommandSetting(): Thenable<unknown> {
  const command = vscode.env.remoteName ? "workbench.action.openRemoteSettings" : "workbench.action.openSettings";
  return vscode.commands.executeCommand(command, { query: SETTING });
}

/** Whether the server sees other files than the editor does. */
export function isRemote([program = ""]: string[], serverHome: string): boolean {
  return RUN_ELSEWHERE.has(basename(program, ".exe")) || !existsSync(serverHome);
}

/** The server command with `open SESSION` in place of `serve`, and a terminal on the far side. */
export function remoteOpenCommand([program = "", ...args]: string[], sessionId: string): string[] | undefined {
  const serve = /(?<=^|\s)serve(?=\s|$)/;
  const at = args.findLastIndex((arg) => serve.test(arg));
  if (at < 0) return undefined;
  const opening = args.map((arg, index) =>
    index === at ? arg.replace(serve, () => `open ${shlex.quote(sessionId)}`) : arg,
  );
  // ssh joins its arguments for the remote shell. The others pass them on as they are.
  if (basename(program, ".exe") === "ssh") return [program, "-t", ...opening.filter((arg) => arg !== "-T")];
  if (args[at] !== "serve") return undefined;
  return [program, ...args.toSpliced(at, 1, "open", sessionId).map((arg) => (arg === "-i" ? "-it" : arg))];
}
