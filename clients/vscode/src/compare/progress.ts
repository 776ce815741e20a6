import type * as p from "hostler-client/protocol";

const ACTIVITY_CHARS = 200;

/** Folds a session's events into how far its prompts have come. A turn with no prompt, such as an apply, does not count. */
export class Progress {
  lastSeq = 0;
  /** The time that it has worked until `workingSince`. Waiting for the user's answer does not count. */
  milliseconds = 0;
  workingSince?: string;
  activity?: string;
  /** How the latest prompt ended. Absent while one is queued or runs. */
  end?: p.TurnCompleted & { seq: number };
  readonly reverted = new Set<string>();
  readonly #openTurns = new Set<string>();
  readonly #openApprovals = new Set<string>();
  #runningTurn?: string;

  get isRunning(): boolean {
    return this.#runningTurn !== undefined;
  }

  take({ event, seq, time, turn_id = "" }: p.SessionEvent): void {
    this.lastSeq = seq;
    switch (event.type) {
      case "user_message":
        this.#openTurns.add(turn_id);
        this.end = undefined;
        break;
      case "turn_started":
        if (!this.#openTurns.has(turn_id)) break;
        this.#runningTurn = turn_id;
        this.activity = undefined;
        break;
      case "tool_started":
        this.activity = event.title.slice(0, ACTIVITY_CHARS);
        break;
      case "message_completed":
        this.activity = event.text.slice(0, ACTIVITY_CHARS);
        break;
      case "approval_requested":
        this.activity = event.title.slice(0, ACTIVITY_CHARS);
        this.#openApprovals.add(event.approval_id);
        break;
      case "approval_resolved":
        this.#openApprovals.delete(event.approval_id);
        break;
      case "notice":
        if (event.code === "turn_reverted" && !event.reverted_paths) this.reverted.add(event.reverted_turn_id ?? "");
        else this.reverted.delete(event.reverted_turn_id ?? "");
        break;
      case "turn_completed":
        if (turn_id === this.#runningTurn) this.#runningTurn = undefined;
        if (this.#openTurns.delete(turn_id) && this.#openTurns.size === 0) this.end = { ...event, seq };
    }
    this.#keepTime(time);
  }

  #keepTime(time: string): void {
    if (this.isRunning && this.#openApprovals.size === 0) {
      this.workingSince ??= time;
    } else if (this.workingSince) {
      this.milliseconds += Date.parse(time) - Date.parse(this.workingSince);
      this.workingSince = undefined;
    }
  }
}
