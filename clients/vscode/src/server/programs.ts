/** Finds programs and runs them, with no shell. */
import { execFile } from "node:child_process";
import { lstatSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";

export const IS_WINDOWS = process.platform === "win32";

/** An editor that was started from the desktop often lacks the folders of pipx, uv and Homebrew on its PATH. */
const USUAL_FOLDERS = [
  join(homedir(), ".local", "bin"),
  ...(process.platform === "darwin" ? ["/opt/homebrew/bin", "/usr/local/bin"] : []),
];

/** Every program of this name, in the order of the PATH. */
export function findPrograms(name: string): string[] {
  const folders = [...(process.env.PATH ?? "").split(delimiter), ...USUAL_FOLDERS];
  // A relative folder would be looked up in the workspace, if the editor was started there.
  const paths = folders.filter(isAbsolute).map((folder) => join(folder, IS_WINDOWS ? `${name}.exe` : name));
  return [...new Set(paths)].filter(isProgram);
}

function isProgram(path: string): boolean {
  try {
    // What the Microsoft Store installs is a link that cannot be followed, though it runs.
    return !(IS_WINDOWS ? lstatSync : statSync)(path).isDirectory();
  } catch {
    return false;
  }
}

/** Gives its stdout. The message of a failure is what it wrote to stderr. */
export function run(
  [program = "", ...args]: string[],
  signal: AbortSignal,
  log?: (text: string) => void,
): Promise<string> {
  return new Promise((resolve, reject) => {
    const options = { cwd: homedir(), signal, windowsHide: true };
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      if (error) reject(new Error(stderr.trim() || stdout.trim() || error.message));
      else resolve(stdout.trim());
    });
    child.stdin?.end();
    if (log) for (const stream of [child.stdout, child.stderr]) stream?.on("data", log);
  });
}
