import { homedir } from "node:os";
import { Client, type ClientOptions, ConnectionError, Methods, PROTOCOL_VERSION } from "hostler-client";
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { messageOf } from "../../common/bridge";
import type { ConnectionState } from "../../common/connection";
import { isRemote, usersCommand } from "./command";
import type { Installer } from "./installer";

/** Every other method can start an agent, or let one act. */
const SAFE_WITHOUT_TRUST = new Set<keyof p.MethodTable>([
  "agent/list",
  "config/read",
  "config/validate",
  "context/preview",
  "events/read",
  "file/read",
  "provider/list",
  "session/commands",
  "session/diff",
  "session/file",
  "session/list",
  "session/prompts",
  "session/read",
  "session/search",
  "session/status",
  "session/stop",
  "settings/read",
  "turn/diff",
  "turn/file",
  "turn/interrupt",
  "workspace/saved",
]);

const NOT_INSTALLED: ConnectionState = { type: "missing", message: "The hostler server is not installed yet." };

export class UntrustedError extends Error {
  constructor() {
    super("hostler starts no agent and changes nothing in Restricted Mode. Trust this workspace first.");
  }
}

/** This window's server. Every request goes through here, which is where workspace trust is enforced. */
export class Server extends Methods implements vscode.Disposable {
  state: ConnectionState = { type: "starting" };
  command: string[] = [];
  remote = false;
  /** The extension installed it. */
  isOwn = false;
  /** Why its own server is still that of an earlier release. */
  upgradeProblem?: string;
  /** The client that runs, or that is replacing a server which ended. */
  client?: Client;
  #starting: Promise<void> = Promise.resolve();
  #attempt?: AbortController;
  #installing?: AbortController;
  readonly #stateChanged = new vscode.EventEmitter<void>();
  readonly #agentChanged = new vscode.EventEmitter<p.AgentChanged>();
  readonly #sessionChanged = new vscode.EventEmitter<p.SessionChanged>();
  readonly onState = this.#stateChanged.event;
  readonly onAgent = this.#agentChanged.event;
  readonly onSession = this.#sessionChanged.event;

  constructor(
    private readonly log: vscode.OutputChannel,
    private readonly version: string,
    readonly installer: Installer,
  ) {
    super();
  }

  /** Stops the server that runs, if any, and starts one from the present setting. `install` is the user's agreement. */
  restart({ install = false } = {}): Promise<void> {
    this.#attempt?.abort(); // A wrong command may never answer.
    const { signal } = (this.#attempt = new AbortController());
    return (this.#starting = this.#starting.then(() => this.#start(install, signal)));
  }

  cancelInstall(): void {
    this.#installing?.abort();
  }

  async ready(): Promise<Client> {
    await this.#starting;
    if (this.client) return this.client;
    throw new ConnectionError("message" in this.state ? this.state.message : "The hostler server is not running.");
  }

  override async call<M extends keyof p.MethodTable>(
    method: M,
    params: p.MethodTable[M]["params"],
    signal?: AbortSignal,
  ): Promise<p.MethodTable[M]["result"]> {
    if (!vscode.workspace.isTrusted && !SAFE_WITHOUT_TRUST.has(method)) throw new UntrustedError();
    return (await this.ready()).call(method, params, signal);
  }

  async dispose(): Promise<void> {
    this.#attempt?.abort();
    await Promise.all([this.#starting, this.#close()]);
  }

  async #close(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.close();
  }

  async #start(install: boolean, signal: AbortSignal): Promise<void> {
    this.#enter({ type: "starting" });
    this.upgradeProblem = undefined;
    await this.#close();
    try {
      const chosen = usersCommand();
      const command = chosen ?? (await this.#ownCommand(install, signal));
      if (!command) return;
      this.command = command;
      this.isOwn = !chosen;
      const options: ClientOptions = {
        cwd: homedir(), // Not the workspace, whose files `python -m` would import.
        onLog: (text) => this.log.append(text),
        client_info: { name: "hostler-vscode", version: this.version },
        watch: true,
      };
      await this.#adopt(await Client.start(this.command, options, signal));
    } catch (error) {
      if (signal.aborted) return;
      const isAbsent = error instanceof ConnectionError && error.code === "ENOENT";
      const advice = "Correct the server's command, or clear it to use the extension's own server.";
      this.#enter({
        type: "failed",
        message: isAbsent ? `There is no ${this.command[0]}. ${advice}` : messageOf(error),
      });
    }
  }

  /** Installs the extension's own server if it must and may. Where there is none, the state says why. */
  async #ownCommand(install: boolean, signal: AbortSignal): Promise<string[] | undefined> {
    const { installer } = this;
    const { signal: cancelled } = (this.#installing = new AbortController());
    const stop = AbortSignal.any([signal, cancelled]);
    const report = (installStep: string) => !stop.aborted && this.#enter({ type: "starting", installStep });
    if (!install && !installer.wasInstalled) {
      this.#enter(NOT_INSTALLED);
      return undefined;
    }
    try {
      const environment = (await installer.find(signal)) ?? (await installer.install(report, stop));
      void installer.removeUnused();
      return environment.serveCommand;
    } catch (error) {
      const message = cancelled.aborted ? "It was cancelled." : messageOf(error);
      const earlier = await installer.findLatest(signal);
      if (earlier) this.upgradeProblem = message;
      else this.#enter(cancelled.aborted ? NOT_INSTALLED : { type: "missing", message, installFailed: true });
      return earlier?.serveCommand;
    }
  }

  async #adopt(client: Client): Promise<void> {
    const { protocol_version, home } = client.info;
    if (protocol_version !== PROTOCOL_VERSION) {
      await client.close();
      throw new Error(
        `The server speaks protocol ${protocol_version} and this extension ${PROTOCOL_VERSION}. Update the older one.`,
      );
    }
    this.client = client;
    this.remote = isRemote(this.command, home);
    client.on("agent/changed", (change) => this.#agentChanged.fire(change));
    client.on("session/changed", (change) => this.#sessionChanged.fire(change));
    client.on("reconnected", () => this.#enter({ type: "ready" }));
    client.on("disconnected", (error) => {
      this.log.appendLine(error.message);
      this.#enter({ type: "reconnecting" });
    });
    client.on("closed", (error) => {
      if (!error || this.client !== client) return;
      this.client = undefined;
      this.#enter({ type: "failed", message: error.message });
    });
    this.#enter({ type: "ready" });
  }

  #enter(state: ConnectionState): void {
    if ("message" in state) this.log.appendLine(state.message);
    this.state = state;
    void vscode.commands.executeCommand(
      "setContext",
      "hostler.server",
      "installStep" in state ? "installing" : state.type,
    );
    this.#stateChanged.fire();
  }
}
