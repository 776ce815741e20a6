import { homedir } from "node:os";
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { needsForm } from "../../common/providers";
import type { ProviderRow, SetupActions, SetupState } from "../../common/setup";
import { fileColumn } from "../columns";
import { joinCommand } from "../server/command";
import type { Services } from "../services";
import { Page, PANEL_OPTIONS } from "./page";

const VIEW = "hostler.setup";
const TERMINAL = "hostler setup";

/** The page that says what is missing: the server, a provider or a login. */
export class SetupPage {
  #panel?: vscode.WebviewPanel;

  constructor(private readonly services: Services) {}

  show(): void {
    if (this.#panel) return this.#panel.reveal();
    const { context, server, catalog } = this.services;
    const panel = (this.#panel = vscode.window.createWebviewPanel(VIEW, "hostler Setup", fileColumn(), PANEL_OPTIONS));
    const draw = () => page.push(this.#state());
    const check = async () => {
      draw();
      if (server.state.type === "ready") await catalog.checkProviders();
    };
    const recheck = () => check().catch(() => undefined);
    const page: Page<SetupActions, SetupState> = new Page<SetupActions, SetupState>(context, panel, "setup", {
      check,
      run: async (command) => vscode.commands.executeCommand(`hostler.${command}`),
      copy: async (text) => vscode.env.clipboard.writeText(text),
      runFix: (provider) => this.#runFix(provider),
      start: async (provider) => vscode.commands.executeCommand("hostler.newSession", { provider }),
      configure: async (provider) => vscode.commands.executeCommand("hostler.newAgent", { provider }),
    });
    const listeners = vscode.Disposable.from(
      server.onState(recheck),
      catalog.onChange(draw),
      vscode.workspace.onDidGrantWorkspaceTrust(draw),
      vscode.window.onDidEndTerminalShellExecution(({ terminal }) => terminal.name === TERMINAL && recheck()),
    );
    panel.onDidDispose(() => {
      listeners.dispose();
      this.#panel = undefined;
    });
  }

  #state(): SetupState {
    const { server, catalog } = this.services;
    const info = server.client?.info;
    return {
      connection: server.state,
      trusted: vscode.workspace.isTrusted,
      server: info && {
        command: joinCommand(server.command),
        version: info.server_info.version,
        home: info.home,
        remote: server.remote,
        own: server.isOwn,
        upgradeProblem: server.upgradeProblem,
      },
      installFolder: server.installer.folder,
      providers: catalog.providers?.map(rowOf),
    };
  }

  #runFix(name: string): void {
    const provider = this.services.catalog.provider(name);
    const fixCommand = provider && fixCommandOf(provider);
    if (!fixCommand) return;
    // Not the workspace, which may be untrusted: an agent's CLI loads the settings of the folder that it starts in.
    const terminal = vscode.window.createTerminal({ name: TERMINAL, cwd: homedir() });
    terminal.show();
    terminal.sendText(fixCommand);
  }
}

function rowOf(provider: p.ProviderInfo): ProviderRow {
  const { config_schema, ...row } = provider;
  return {
    ...row,
    description: config_schema.description as string | undefined,
    needsForm: needsForm(provider),
    fixCommand: fixCommandOf(provider),
  };
}

function fixCommandOf({ installed, auth, install_command, login_command }: p.ProviderInfo): string | undefined {
  const command = installed ? auth?.logged_in === false && login_command : install_command;
  return command ? joinCommand(command) : undefined;
}
