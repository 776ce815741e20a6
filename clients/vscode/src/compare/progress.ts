import type * as p from "hostler-client/protocol";

const ACTIVITY_CHARS = 200;

/** Folds a session's events into how far its prompts have come. A turn with no prompt, such as an apply, does not count. */
export class Progress {
  lastSeq = 0;
  milliseconds = 0;
  runningSince?: string;
  activity?: string;
  /** How the latest prompt ended. Absent while one is queued or runs. */
  end?: p.TurnCompleted & { seq: number };
  readonly reverted = new Set<string>();
  readonly #openTurns = new Set<string>();

  take({ event, seq, time, turn_id = "" }: p.SessionEvent): void {
    this.lastSeq = seq;
    switch (event.type) {
      case "user_message":
        this.#openTurns.add(turn_id);
        this.end = undefined;
        return;
      case "turn_started":
        if (this.#openTurns.has(turn_id)) this.runningSince = time;
        this.activity = undefined;
        return;
      case "tool_started":
      case "approval_requested":
        this.activity = event.title.slice(0, ACTIVITY_CHARS);
        return;
      case "message_completed":
        this.activity = event.text.slice(0, ACTIVITY_CHARS);
        return;
      case "notice":
        if (event.code === "turn_reverted" && !event.reverted_paths) this.reverted.add(event.reverted_turn_id ?? "");
        else this.reverted.delete(event.reverted_turn_id ?? "");
        return;
      case "turn_completed":
        if (!this.#openTurns.delete(turn_id)) return;
        if (this.runningSince) this.milliseconds += Date.parse(time) - Date.parse(this.runningSince);
        this.runningSince = undefined;
        if (this.#openTurns.size === 0) this.end = { ...event, seq };
    }
  }
}
