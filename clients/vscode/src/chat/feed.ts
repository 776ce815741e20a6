import { ConnectionError } from "hostler-client";
import type * as p from "hostler-client/protocol";

import { messageOf } from "../../common/bridge";
import type { ChatPush } from "../../common/chat";
import type { Server } from "../server/server";
import { readLatest } from "./history";

const BATCH_MS = 16;

/** Sends a page the end of a session's journal, then all that follows it: each event once, whichever server runs. */
export class Feed {
  #lastSeq?: number;
  #following?: AbortController;
  #batch: p.SessionEvent[] = [];
  readonly #listener;

  constructor(
    private readonly server: Server,
    private readonly sessionId: string,
    private readonly push: (push: ChatPush) => void,
    /** With it, all later events are sent, and no history. */
    afterSeq?: number,
  ) {
    this.#lastSeq = afterSeq;
    this.#listener = server.onState(() => this.#followIfReady());
    this.#followIfReady();
  }

  dispose(): void {
    this.#listener.dispose();
    this.#following?.abort();
    this.#batch = [];
  }

  #followIfReady(): void {
    if (this.server.state.type !== "ready") return;
    this.#following?.abort();
    const { signal } = (this.#following = new AbortController());
    this.#follow(signal).catch((error: unknown) => {
      // After a lost connection, the next server calls this again.
      if (!signal.aborted && !(error instanceof ConnectionError))
        this.push({ type: "failure", message: messageOf(error) });
    });
  }

  async #follow(signal: AbortSignal): Promise<void> {
    const client = await this.server.ready();
    if (this.#lastSeq === undefined) {
      const history = await readLatest(this.server, this.sessionId);
      signal.throwIfAborted();
      this.#lastSeq = history.events.at(-1)?.seq ?? 0;
      this.push({ type: "history", history });
    }
    for await (const event of client.events(this.sessionId, this.#lastSeq, signal)) {
      this.#lastSeq = event.seq;
      if (this.#batch.push(event) === 1) setTimeout(() => this.#flush(), BATCH_MS);
    }
  }

  #flush(): void {
    if (this.#batch.length) this.push({ type: "events", events: this.#batch.splice(0) });
  }
}
