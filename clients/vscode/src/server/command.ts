/** The command that starts the server. */
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, isAbsolute, join } from "node:path";
import * as shlex from "shlex";
import * as vscode from "vscode";

export const SETTING = "hostler.serverCommand";

const RUN_ELSEWHERE = new Set(["ssh", "docker", "podman", "kubectl", "wsl"]);

export function serverCommand(): string[] {
  // The setting's scope is `machine`, so VS Code ignores a workspace's value.
  const [program, ...args] = shlex.split(vscode.workspace.getConfiguration().get(SETTING, ""));
  return program ? [program.replace(/^~(?=\/)/, homedir), ...args] : [findHostler(), "serve"];
}

/** An editor that was started from the desktop often lacks the folder of pipx and uv on its PATH. */
function findHostler(): string {
  const folders = [...(process.env.PATH ?? "").split(delimiter), join(homedir(), ".local", "bin")];
  // A relative folder would be looked up in the workspace, if the editor was started there.
  const candidates = folders.filter(isAbsolute).map((folder) => join(folder, "hostler"));
  return candidates.find((path) => existsSync(path)) ?? "hostler";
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
