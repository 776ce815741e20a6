import type { SessionEvent } from "./protocol.js";

const CAPACITY = 1000;

/** The live events that a stream has not yet taken. A slow reader costs no memory: it falls behind instead. */
export class Inbox {
  #events: SessionEvent[] = [];
  #behind = true;
  #wake?: () => void;

  constructor(readonly sessionId: string) {}

  put(event: SessionEvent): void {
    if (this.#events.length < CAPACITY) this.#events.push(event);
    else this.#behind = true;
    this.#wake?.();
  }

  /** Says that the journal may hold events which will not come live. */
  fallBehind(): void {
    this.#behind = true;
    this.#wake?.();
  }

  /** Waits for live events, or until the stream has to read the journal. */
  async take(): Promise<SessionEvent[] | "behind"> {
    if (!this.#behind && !this.#events.length) await new Promise<void>((resolve) => (this.#wake = resolve));
    const taken = this.#behind ? "behind" : this.#events;
    this.#behind = false;
    this.#events = [];
    return taken;
  }
}
