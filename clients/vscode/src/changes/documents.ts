import { createHash } from "node:crypto";
import * as vscode from "vscode";

import { messageOf } from "../../common/bridge";
import { plural } from "../../common/format";
import type { Server } from "../server/server";

const SCHEME = "hostler";
const KEPT_TEXTS = 100;
const ALWAYS_TEXT = "text";

export type Side = "before" | "after";

type Source =
  | { type: "turn"; session_id: string; turn_id: string; path: string; side: Side }
  | { type: "worktree"; session_id: string; path: string; side: Side; at: number }
  | { type: "made"; session_id: string; path: string }
  | { type: "text"; key: number };

/** Read-only files that come from the server, so they open in VS Code's own editors wherever the server runs. */
export class Documents implements vscode.FileSystemProvider {
  readonly onDidChangeFile = new vscode.EventEmitter<vscode.FileChangeEvent[]>().event;
  readonly #texts = new Map<number, string>();
  #lastKey = Date.now(); // A tab from before a reload must not find another's text.

  constructor(private readonly server: Server) {}

  register(): vscode.Disposable {
    return vscode.workspace.registerFileSystemProvider(SCHEME, this, { isReadonly: true, isCaseSensitive: true });
  }

  ofTurn(session_id: string, turn_id: string, path: string, side: Side): vscode.Uri {
    return uriOf(path, { type: "turn", session_id, turn_id, path, side });
  }

  /** A worktree goes on changing, so the time keeps VS Code from showing a text that it has read before. */
  ofWorktree(session_id: string, path: string, side: Side): vscode.Uri {
    return uriOf(path, { type: "worktree", session_id, path, side, at: Date.now() });
  }

  ofMadeFile(session_id: string, path: string): vscode.Uri {
    return uriOf(path, { type: "made", session_id, path });
  }

  ofText(path: string, text: string): vscode.Uri {
    this.#texts.set(++this.#lastKey, text);
    this.#texts.delete(this.#lastKey - KEPT_TEXTS);
    return uriOf(path, { type: "text", key: this.#lastKey });
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    if (uri.fragment !== ALWAYS_TEXT) return this.#read(uri);
    return this.#read(uri).then(textOrDescription, (error: unknown) => Buffer.from(messageOf(error)));
  }

  async #read(uri: vscode.Uri): Promise<Buffer> {
    if (!uri.query) throw vscode.FileSystemError.FileNotFound(uri);
    const source = JSON.parse(uri.query) as Source;
    switch (source.type) {
      case "turn": {
        const { session_id, turn_id, path, side } = source;
        return Buffer.from((await this.server.turnFile({ session_id, turn_id, path }))[side] ?? "", "base64");
      }
      case "worktree": {
        const { session_id, path, side } = source;
        return Buffer.from((await this.server.sessionFile({ session_id, path }))[side] ?? "", "base64");
      }
      case "made": {
        const { session_id, path } = source;
        return Buffer.from((await this.server.fileRead({ session_id, path })).data, "base64");
      }
      case "text": {
        const text = this.#texts.get(source.key);
        if (text === undefined) throw vscode.FileSystemError.FileNotFound(uri);
        return Buffer.from(text);
      }
    }
  }

  stat(): vscode.FileStat {
    return { type: vscode.FileType.File, ctime: 0, mtime: 0, size: 0 };
  }

  watch = () => new vscode.Disposable(() => undefined);
  readDirectory = () => [];
  createDirectory = refuse;
  writeFile = refuse;
  delete = refuse;
  rename = refuse;
}

/** The same file, but one that is binary or cannot be read has a sentence in place of its content. */
export function alwaysText(uri: vscode.Uri): vscode.Uri {
  return uri.with({ fragment: ALWAYS_TEXT });
}

function textOrDescription(data: Buffer): Buffer {
  const isUtf16 = ["fffe", "feff"].includes(data.toString("hex", 0, 2));
  if (isUtf16 || !data.includes(0)) return data;
  const hash = createHash("sha256").update(data).digest("hex").slice(0, 8);
  return Buffer.from(`Binary file: ${plural(data.length, "byte")}, SHA-256 ${hash}…`);
}

/** The path is for the tab's title and the language. */
function uriOf(path: string, source: Source): vscode.Uri {
  return vscode.Uri.from({ scheme: SCHEME, path: "/" + path.replace(/^\/+/, ""), query: JSON.stringify(source) });
}

function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}
