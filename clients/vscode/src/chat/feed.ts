import { ConnectionError } from "hostler-client";
import type * as p from "hostler-client/protocol";

import { messageOf } from "../../common/bridge";
import type { ChatPush, History } from "../../common/chat";
import type { Server } from "../server/server";

const PAGE_EVENTS = 200;
const LONG_TURN_EVENTS = 800;
const MAX_PAGE_EVENTS = 10_000;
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

export async function readEarlier(server: Server, session_id: string, before_seq?: number, limit = PAGE_EVENTS) {
  const { events, has_more } = await server.eventsRead({ session_id, before_seq, limit, deltas: false });
  return { events, hasEarlier: has_more } satisfies History;
}

/** Reads on until it has `untilSeq`, and some of what led up to it. */
export async function readBackTo(server: Server, session_id: string, beforeSeq: number, untilSeq: number) {
  const pages: History[] = [];
  for (let first = beforeSeq; first > untilSeq;) {
    const page = await readEarlier(
      server,
      session_id,
      first,
      Math.min(first - untilSeq + PAGE_EVENTS, MAX_PAGE_EVENTS),
    );
    pages.unshift(page);
    first = page.hasEarlier ? (page.events[0]?.seq ?? 0) : 0;
  }
  return { events: pages.flatMap(({ events }) => events), hasEarlier: pages[0]?.hasEarlier ?? true } satisfies History;
}

/** The newest page of events, and earlier ones until `isEnough`. */
async function readLatest(server: Server, session_id: string): Promise<History> {
  const [{ pending_approvals }, latest] = await Promise.all([
    server.sessionRead({ session_id }),
    readEarlier(server, session_id),
  ]);
  let history = latest;
  while (history.hasEarlier && !isEnough(history.events, pending_approvals)) {
    const earlier = await readEarlier(server, session_id, history.events[0]?.seq, history.events.length);
    history = { events: earlier.events.concat(history.events), hasEarlier: earlier.hasEarlier };
  }
  return history;
}

/** Whether `events` has each unfinished item whole, each open approval, and the prompt of a last turn that is short. */
function isEnough(events: p.SessionEvent[], pending: p.ApprovalRequested[]): boolean {
  const holds = ({ approval_id }: p.ApprovalRequested) =>
    events.some(({ event }) => event.type === "approval_requested" && event.approval_id === approval_id);
  const lastTurn = events.findLast(({ event }) => event.type === "turn_started")?.turn_id;
  const hasPrompt = events.some(({ event, turn_id }) => event.type === "user_message" && turn_id === lastTurn);
  const beginsInItem = /_(delta|output)$/.test(events[0]?.event.type ?? "");
  return !beginsInItem && pending.every(holds) && (hasPrompt || events.length >= LONG_TURN_EVENTS);
}
