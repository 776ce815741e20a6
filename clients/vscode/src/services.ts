import type * as vscode from "vscode";

import type { Documents } from "./changes/documents";
import type { Catalog } from "./server/catalog";
import type { Server } from "./server/server";

/** What every part of the extension is built on. */
export interface Services {
  context: vscode.ExtensionContext;
  server: Server;
  catalog: Catalog;
  documents: Documents;
}
