import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { sessionTitle } from "../server/catalog";
import type { Place } from "./chat";

const TITLE_CHARS = 28;

/** A chat's editor tab. */
export class Tab implements Place {
  readonly kind = "tab";

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly panel: vscode.WebviewPanel,
  ) {}

  get visible(): boolean {
    return this.panel.visible;
  }

  get active(): boolean {
    return this.panel.active;
  }

  reveal(): void {
    this.panel.reveal();
  }

  close(): void {
    this.panel.dispose();
  }

  showTitle(session: p.Session): void {
    const title = Array.from(sessionTitle(session));
    this.panel.title = title.length > TITLE_CHARS ? title.slice(0, TITLE_CHARS - 1).join("") + "…" : title.join("");
    const icon = session.status === "waiting" || session.status === "running" ? session.status : "hostler";
    this.panel.iconPath = vscode.Uri.joinPath(this.context.extensionUri, "media", `${icon}.svg`);
  }
}
