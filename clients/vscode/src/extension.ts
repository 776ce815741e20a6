import * as vscode from "vscode";

import { Documents } from "./changes/documents";
import { reportSaves } from "./changes/saves";
import { Chats } from "./chat/chats";
import { registerCommands } from "./commands/register";
import { offerQuickFix } from "./editor/diagnostics";
import { ToolCalls } from "./editor/tool-calls";
import { Catalog } from "./server/catalog";
import { SETTING } from "./server/command";
import { Installer } from "./server/installer";
import { Server } from "./server/server";
import { alertOnFailedUpgrade, alertOnWaiting } from "./sidebar/alerts";
import { tellNewsOnReturn } from "./sidebar/news";
import { createStatusBar } from "./sidebar/status-bar";
import { Sidebar } from "./sidebar/tree";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("hostler");
  const { version } = context.extension.packageJSON as { version: string };
  const environments = vscode.Uri.joinPath(context.globalStorageUri, "servers").fsPath;
  const installer = new Installer(context.asAbsolutePath("bundled"), environments, (text) => log.append(text));
  const server = (running = new Server(log, version, installer));
  const services = { context, server, catalog: new Catalog(server), documents: new Documents(server) };
  const chats = new Chats(services);
  const sidebar = new Sidebar(services);
  registerCommands(services, chats, sidebar, log);
  context.subscriptions.push(
    sidebar,
    services.documents.register(),
    reportSaves(server),
    new ToolCalls(services, log),
    offerQuickFix(),
    createStatusBar(services),
    alertOnWaiting(services, chats),
    alertOnFailedUpgrade(services),
    tellNewsOnReturn(services, chats),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration(SETTING) && server.restart()),
  );
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.dispose();
}
