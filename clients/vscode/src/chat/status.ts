import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import type { Server } from "../server/server";

const CHANGING_EVENTS: p.Event["type"][] = ["provider_started", "limits_updated", "turn_completed"];

/** A session's `session/status`, read again after all that can change it. One read runs at a time. */
export class LiveStatus {
  value?: p.SessionStatusResult;
  #reading = false;
  #stale = false;
  readonly #listeners;

  constructor(
    private readonly server: Server,
    private readonly sessionId: string,
    private readonly onChange: () => void,
  ) {
    this.#listeners = vscode.Disposable.from(
      server.onState(() => this.#refresh()),
      server.onAgent(() => this.#refresh()),
      server.onSession(({ session_id }) => session_id === sessionId && this.#refresh()),
    );
    void this.#refresh();
  }

  notice(events: p.SessionEvent[]): void {
    if (events.some(({ event }) => CHANGING_EVENTS.includes(event.type))) void this.#refresh();
  }

  dispose(): void {
    this.#listeners.dispose();
  }

  async #refresh(): Promise<void> {
    this.#stale = true;
    if (this.#reading) return;
    this.#reading = true;
    while (this.#stale) {
      this.#stale = false;
      // The feed and the banners already say why the server does not answer.
      this.value = await this.server.sessionStatus({ session_id: this.sessionId }).catch(() => this.value);
      this.onChange();
    }
    this.#reading = false;
  }
}
