/** A web view that runs one of our bundles, and nothing else. */
import { randomBytes } from "node:crypto";
import * as vscode from "vscode";

import { type Actions, type Call, messageOf, type ToPage } from "../../common/bridge";

export const PANEL_OPTIONS = { retainContextWhenHidden: true, enableFindWidget: true };

/** A tab, or a view for as long as it shows this page. */
export type PageFrame = Pick<vscode.WebviewPanel, "webview" | "onDidDispose" | "iconPath">;

export class Page<A extends Actions<A>, Push = never> {
  #closed = false;

  constructor(
    context: vscode.ExtensionContext,
    private readonly panel: PageFrame,
    bundle: "chat" | "agent" | "setup" | "compare",
    private readonly actions: A,
  ) {
    const root = vscode.Uri.joinPath(context.extensionUri, "dist", "webview");
    const { webview } = panel;
    panel.iconPath = vscode.Uri.joinPath(context.extensionUri, "media", "hostler.svg");
    webview.options = { enableScripts: true, localResourceRoots: [root] };
    const nonce = randomBytes(16).toString("hex");
    // The page that a view showed before may still be sending.
    const listener = webview.onDidReceiveMessage((call: Call) => call.page === nonce && this.#answer(call));
    panel.onDidDispose(() => {
      this.#closed = true;
      listener.dispose();
    });
    webview.html = html(webview.cspSource, webview.asWebviewUri(vscode.Uri.joinPath(root, bundle)).toString(), nonce);
  }

  push(push: Push): void {
    this.#post({ push });
  }

  async #answer({ id, name, args }: Call): Promise<void> {
    try {
      const action = this.actions[name as keyof A];
      this.#post({ id, result: await action(...(args as never[])) });
    } catch (error) {
      this.#post({ id, error: messageOf(error) });
    }
  }

  #post(message: ToPage<Push>): void {
    if (!this.#closed) void this.panel.webview.postMessage(message);
  }
}

function html(source: string, bundle: string, nonce: string): string {
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${source}`,
    `font-src ${source}`,
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
  ];
  return `<!DOCTYPE html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <link rel="stylesheet" href="${bundle}.css">
  </head>
  <body>
    <div id="root"></div>
    <script nonce="${nonce}" src="${bundle}.js"></script>
  </body>
</html>`;
}
