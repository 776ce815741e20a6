import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { folderOf } from "../../common/sessions";
import { localUri } from "../folders";
import type { Server } from "../server/server";

const PATHS_PER_REQUEST = 1000;

/** The editor's files as one session may see them. The server decides which those are. */
export class SessionFiles {
  constructor(
    private readonly server: Server,
    private readonly session: p.Session,
  ) {}

  /** Those of the items whose file the session may read, each with that file. */
  async readable<T extends { uri: vscode.Uri }>(items: T[]): Promise<(T & { file: p.ReadableFile })[]> {
    const onDisk = items.filter(({ uri }) => uri.scheme === "file");
    const unasked = [...new Set(onDisk.map(({ uri }) => uri.fsPath))];
    const byPath = new Map<string, p.ReadableFile>();
    while (unasked.length) {
      const paths = unasked.splice(0, PATHS_PER_REQUEST);
      const { files } = await this.server.sessionReadable({ session_id: this.session.session_id, paths });
      for (const file of files) byPath.set(file.path, file);
    }
    return onDisk.flatMap((item) => {
      const file = byPath.get(item.uri.fsPath);
      return file ? [{ ...item, file }] : [];
    });
  }

  /** The file that the model names. */
  async find(path: string): Promise<vscode.Uri> {
    const uri = localUri(this.server, folderOf(this.session), path);
    const [found] = await this.readable([{ uri }]);
    if (!found) throw new Error(`${path} is not a file of the workspace that this session may read.`);
    return uri;
  }
}
