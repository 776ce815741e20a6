import type * as p from "hostler-client/protocol";
import { useLayoutEffect, useState } from "preact/hooks";

import type { Match } from "../../../common/chat";
import { host, onPush } from "../host";
import { keyOf, Transcript } from "./transcript";

const MIN_PAUSE_MS = 30;
const MAX_PAUSE_MS = 1000;
/** After drawing, rest this many times as long as it took, so that a flood leaves the thread free for typing. */
const REST_FACTOR = 4;

/** The block that a search found, or the turn whose changed files it found. */
export interface Mark {
  key: string;
  query: string;
}

/** The part of the session's journal that is loaded. */
class Journal {
  transcript = new Transcript();
  loaded = false;
  hasEarlier = false;
  mark?: Mark;
  readonly listeners = new Set<() => void>();
  #events: p.SessionEvent[] = [];
  #loadingEarlier?: Promise<void>;
  #resting = false;
  #stale = false;

  constructor() {
    onPush((push) => {
      if (push.type === "history") {
        this.#rebuild(push.history.events, push.history.hasEarlier);
      } else if (push.type === "events") {
        for (const event of push.events) {
          this.#events.push(event);
          this.transcript.take(event);
        }
        this.#announce();
      } else if (push.type === "reveal") {
        void this.#reveal(push.match);
      }
    });
  }

  get firstSeq(): number | undefined {
    return this.#events[0]?.seq;
  }

  loadEarlier(untilSeq?: number): Promise<void> {
    return (this.#loadingEarlier ??= this.#readEarlier(untilSeq).finally(() => (this.#loadingEarlier = undefined)));
  }

  async #readEarlier(untilSeq?: number): Promise<void> {
    if (!this.hasEarlier || !this.firstSeq) return;
    const { events, hasEarlier } = await host.earlier(this.firstSeq, untilSeq);
    this.#rebuild(events.concat(this.#events), hasEarlier);
  }

  async #reveal({ seq, query }: Match): Promise<void> {
    while (this.hasEarlier && (this.firstSeq ?? 0) > seq) await this.loadEarlier(seq);
    const found = this.#events.find((each) => each.seq >= seq);
    this.mark = found && { key: keyOf(found), query };
    this.#announce();
  }

  #rebuild(events: p.SessionEvent[], hasEarlier: boolean): void {
    this.#events = events;
    this.hasEarlier = hasEarlier;
    this.loaded = true;
    this.transcript = new Transcript();
    for (const event of events) this.transcript.take(event);
    this.#announce();
  }

  #announce(): void {
    this.#stale = this.#resting;
    if (this.#resting) return;
    this.#resting = true;
    requestAnimationFrame(() => {
      const began = performance.now();
      this.#stale = false;
      for (const listener of this.listeners) listener();
      // This runs when the frame has been laid out and painted.
      setTimeout(() => this.#rest((performance.now() - began) * REST_FACTOR));
    });
  }

  #rest(milliseconds: number): void {
    setTimeout(
      () => {
        this.#resting = false;
        if (this.#stale) this.#announce();
      },
      Math.min(Math.max(milliseconds, MIN_PAUSE_MS), MAX_PAUSE_MS),
    );
  }
}

export const journal = new Journal();

/** Draws the component again when the journal has changed. */
export function useJournal(): Journal {
  const [, setVersion] = useState(0);
  useLayoutEffect(() => {
    const listener = () => setVersion((version) => version + 1);
    journal.listeners.add(listener);
    return () => void journal.listeners.delete(listener);
  }, []);
  return journal;
}
