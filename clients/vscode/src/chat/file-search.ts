import * as vscode from "vscode";

import type { FileAttachment } from "../../common/chat";
import { baseName } from "../../common/format";
import { inert } from "../notify";
import { attachmentOf } from "./attachments";

const MAX_FILES = 50_000;
const MAX_MATCHES = 30;
const LIST_LIFETIME_MS = 10_000;

/** Finds the window's files to attach. Those that are open come first. */
export class FileSearch {
  #listed?: { at: number; files: Thenable<FileAttachment[]> };

  async find(query: string): Promise<FileAttachment[]> {
    const wanted = query.toLowerCase();
    const matches = (await this.#all()).filter(({ path }) => path.toLowerCase().includes(wanted));
    const rank = ({ path }: FileAttachment) => Number(!baseName(path).toLowerCase().startsWith(wanted));
    return matches.sort((a, b) => rank(a) - rank(b)).slice(0, MAX_MATCHES);
  }

  async pick(): Promise<FileAttachment[]> {
    const items = this.#all().then((files) =>
      files.map((file) => {
        const path = inert(file.path);
        const label = baseName(path);
        return { label, description: path.slice(0, -label.length), iconPath: vscode.ThemeIcon.File, file };
      }),
    );
    const options = { placeHolder: "Search files to attach", matchOnDescription: true };
    const picked = await vscode.window.showQuickPick(items, options);
    return picked ? [picked.file] : [];
  }

  async #all(): Promise<FileAttachment[]> {
    if (!this.#listed || Date.now() - this.#listed.at > LIST_LIFETIME_MS) {
      this.#listed = { at: Date.now(), files: listWorkspace() };
    }
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    const open = tabs.flatMap(({ input }) => (input instanceof vscode.TabInputText ? attachmentOf(input.uri) : []));
    return [...new Map([...open, ...(await this.#listed.files)].map((file) => [file.uri, file])).values()];
  }
}

async function listWorkspace(): Promise<FileAttachment[]> {
  const settings = vscode.workspace.getConfiguration();
  const globs = { ...settings.get<object>("files.exclude"), ...settings.get<object>("search.exclude") };
  // Braces do not nest in a glob.
  const excluded = Object.entries(globs).flatMap(([glob, on]) => (on === true && !glob.includes("{") ? glob : []));
  const uris = await vscode.workspace.findFiles(
    "**/*",
    `{${[...excluded, "**/.venv", "**/__pycache__"].join()}}`,
    MAX_FILES,
  );
  return uris.map((uri) => attachmentOf(uri)).sort((a, b) => a.path.length - b.path.length);
}
