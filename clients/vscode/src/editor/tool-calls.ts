import { setTimeout as sleep } from "node:timers/promises";
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { messageOf } from "../../common/bridge";
import type { Services } from "../services";
import { isLentByThisWindow, lendsTools, toolsPatch } from "./lending";
import { SessionFiles } from "./session-files";
import { TOOLS } from "./tools";

/** A language server can hang, and a remote extension host outlives its window by hours. */
const PATIENCE_MS = 20_000;

/** Answers the calls of the editor's tools, whether or not a chat is open, and whoever gave the prompt. */
export class ToolCalls implements vscode.Disposable {
  readonly #following = new Map<string, AbortController>();
  readonly #listeners: vscode.Disposable;
  #lastEditor = vscode.window.activeTextEditor;

  constructor(
    private readonly services: Services,
    private readonly log: vscode.OutputChannel,
  ) {
    this.#listeners = vscode.Disposable.from(
      services.server.onState(() => this.#stopAll()),
      services.server.onSession(({ session_id, session }) => this.#update(session_id, session)),
      services.catalog.onLoad(() => this.#takeOver()),
      vscode.window.onDidChangeActiveTextEditor((editor) => {
        if (editor?.document.uri.scheme === "file") this.#lastEditor = editor;
      }),
    );
  }

  dispose(): void {
    this.#listeners.dispose();
    this.#stopAll();
  }

  /** A detached session that has outlived the last window or server gets its tools back, even in mid-turn. */
  #takeOver(): void {
    const { server, catalog } = this.services;
    for (const session of catalog.sessions.values()) {
      const { session_id } = session;
      this.#update(session_id, session);
      if (session.status === "stopped" || !session.tools) continue;
      const patch = toolsPatch(server, session);
      if (patch.tools) this.#inBackground(server.sessionUpdate({ session_id, patch }));
    }
  }

  #update(sessionId: string, session?: p.Session): void {
    if (!session || session.status === "stopped" || !isLentByThisWindow(this.services.server, session)) {
      this.#following.get(sessionId)?.abort();
      this.#following.delete(sessionId);
    } else if (!this.#following.has(sessionId)) {
      const following = new AbortController();
      this.#following.set(sessionId, following);
      this.#inBackground(this.#follow(session, following.signal));
    }
  }

  async #follow(session: p.Session, signal: AbortSignal): Promise<void> {
    const { session_id, last_seq } = session;
    const client = await this.services.server.ready();
    const { pending_tool_calls: pending = [] } = await client.sessionRead({ session_id });
    const take = (call: p.ToolRequested) =>
      call.client_id === client.info.client_id && this.#inBackground(this.#answer(session, call));
    pending.forEach(take);
    for await (const { event } of client.events(session_id, last_seq, signal)) {
      if (event.type === "tool_requested" && !pending.some(({ call_id }) => call_id === event.call_id)) take(event);
    }
  }

  async #answer(session: p.Session, call: p.ToolRequested): Promise<void> {
    const late = sleep(PATIENCE_MS, { error: "The editor did not answer in time. Go on without it." }, { ref: false });
    const answer = this.#run(session, call).then(
      (output) => ({ output }),
      (error: unknown) => ({ error: messageOf(error) }),
    );
    const result = await Promise.race([answer, late]);
    await this.services.server.toolRespond({ session_id: session.session_id, call_id: call.call_id, ...result });
  }

  async #run(session: p.Session, { name, input }: p.ToolRequested): Promise<string> {
    const tool = TOOLS[name];
    if (!tool || !lendsTools()) throw new Error("The user has turned this tool off.");
    const files = new SessionFiles(this.services.server, session);
    // Half of a surrogate pair, as the cut of a long text can leave, would be refused.
    return Buffer.from(await tool.run({ files, lastEditor: this.#lastEditor }, input as never)).toString();
  }

  #inBackground(work: Promise<unknown>): void {
    work.catch((error: unknown) => this.log.appendLine(`The editor's tools: ${messageOf(error)}`));
  }

  #stopAll(): void {
    for (const id of this.#following.keys()) this.#update(id);
  }
}
