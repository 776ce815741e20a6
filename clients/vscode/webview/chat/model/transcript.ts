import type * as p from "hostler-client/protocol";

import type { ApprovalBlock, Block, PromptBlock, Turn } from "./blocks";

const MAX_OUTPUT_CHARS = 128 * 1024;
const NOT_SHOWN: p.Event["type"][] = ["status_changed", "limits_updated", "provider_event"];

/** Folds events into turns. It may begin anywhere in a journal, and skips the end of an item whose start it missed. */
export class Transcript {
  readonly entries: (Turn | Block)[] = [];
  started?: p.ProviderStarted;
  /** The last event after which the files may be different: the end of a turn, or a notice such as a revert's. */
  settledSeq = 0;
  readonly #turns = new Map<string, Turn>();
  readonly #blocks = new Map<string, { block: Block; turn?: Turn }>();
  readonly #pending = new Set<ApprovalBlock>();
  readonly #dropped = new Set<PromptBlock>();

  get turns(): Turn[] {
    return [...this.#turns.values()];
  }

  get running(): Turn | undefined {
    return this.turns.findLast((turn) => turn.state === "running");
  }

  get pendingApprovals(): ApprovalBlock[] {
    return [...this.#pending];
  }

  take(entry: p.SessionEvent): void {
    const { event, seq, turn_id } = entry;
    if (event.type === "turn_completed" || event.type === "notice") this.settledSeq = seq;
    if (event.type === "provider_started") this.started = event;
    else if (event.type === "steer_resolved") this.#resolveSteer(event, seq);
    else if (!NOT_SHOWN.includes(event.type)) {
      const turn = turn_id ? this.#turn(turn_id, entry) : undefined;
      if (turn) takeProgress(turn, entry);
      this.#takeBlock(turn, event, seq);
    }
  }

  #turn(key: string, { event, seq }: p.SessionEvent): Turn {
    let turn = this.#turns.get(key);
    if (!turn) {
      turn = { type: "turn", key, seq, state: "queued", blocks: [], reverted: [] };
      this.#turns.set(key, turn);
      this.entries.push(turn);
    }
    if (turn.state === "queued" && event.type !== "user_message") this.#begin(turn);
    turn.seq = seq;
    return turn;
  }

  /** Work that the provider began by itself goes ahead of the prompts that wait. */
  #begin(turn: Turn): void {
    turn.state = "running";
    const waiting = this.entries.findIndex((entry) => entry.type === "turn" && entry.state === "queued");
    if (waiting >= 0 && turn.blocks.length === 0) this.entries.splice(waiting, 0, ...this.entries.splice(-1));
  }

  /** Without a turn it stands by itself, as a notice or the approval of background work does. */
  #takeBlock(turn: Turn | undefined, event: p.Event, seq: number): void {
    const key = String(seq);
    switch (event.type) {
      case "user_message":
        this.#markResent(event.input, seq);
        return this.#add(turn, {
          type: "prompt",
          key,
          seq,
          input: event.input,
          undelivered: event.steer ? "waiting" : undefined,
        });

      case "message_delta":
      case "message_completed":
      case "reasoning_delta":
      case "reasoning_completed": {
        const type = event.type.startsWith("message") ? "message" : "reasoning";
        const done = event.type.endsWith("completed");
        const block = this.#touch(event.item_id, seq);
        if (block && "text" in block) Object.assign(block, { done, text: done ? event.text : block.text + event.text });
        else this.#add(turn, { type, key: event.item_id, seq, done, text: event.text });
        return;
      }
      case "tool_started":
        return this.#add(turn, { type: "tool", key: event.item_id, seq, start: event, output: "", waiting: false });
      case "tool_output": {
        const tool = this.#touch(event.item_id, seq);
        if (tool?.type === "tool") tool.output = (tool.output + event.text).slice(-MAX_OUTPUT_CHARS);
        return;
      }
      case "tool_completed": {
        const tool = this.#touch(event.item_id, seq);
        if (tool?.type === "tool") Object.assign(tool, { end: event, output: event.output ?? tool.output });
        return;
      }
      case "approval_requested":
        this.#markWaiting(event, seq, true);
        return this.#add(turn, { type: "approval", key: event.approval_id, seq, request: event });
      case "approval_resolved": {
        const approval = this.#touch(event.approval_id, seq);
        if (approval?.type !== "approval") return;
        approval.resolution = event;
        this.#pending.delete(approval);
        return this.#markWaiting(approval.request, seq, false);
      }

      case "permission_decided":
        if (event.decision === "deny") this.#add(turn, { type: "refusal", key, seq, refusal: event });
        return;

      case "file":
        return this.#add(turn, { type: "file", key, seq, path: event.path });
      case "notice": {
        const subject = this.#turns.get(event.reverted_turn_id ?? "");
        if (subject) {
          subject.reverted = event.reverted_paths ?? (event.code === "turn_reverted" ? "all" : []);
          subject.seq = seq;
        }
        return this.#add(turn, { type: "notice", key, seq, notice: event });
      }
    }
  }

  #add(turn: Turn | undefined, block: Block): void {
    (turn?.blocks ?? this.entries).push(block);
    this.#blocks.set(block.key, { block, turn });
    if (block.type === "approval") this.#pending.add(block);
  }

  #touch(key: string, seq: number): Block | undefined {
    const { block, turn } = this.#blocks.get(key) ?? {};
    for (const changed of [block, turn]) if (changed) changed.seq = seq;
    return block;
  }

  #resolveSteer({ seq: messageSeq, delivered }: p.SteerResolved, seq: number): void {
    const prompt = this.#touch(String(messageSeq), seq);
    if (prompt?.type !== "prompt") return;
    prompt.undelivered = delivered ? undefined : "dropped";
    if (!delivered) this.#dropped.add(prompt);
  }

  /** A dropped steer is no longer offered once a later message holds all of it. */
  #markResent(input: p.Input[], seq: number): void {
    const isHeld = (part: p.Input) => input.some((other) => JSON.stringify(other) === JSON.stringify(part));
    for (const prompt of this.#dropped) {
      if (!prompt.input.every(isHeld)) continue;
      prompt.undelivered = "resent";
      this.#touch(prompt.key, seq);
      this.#dropped.delete(prompt);
    }
  }

  #markWaiting({ item_id = "" }: p.ApprovalRequested, seq: number, waiting: boolean): void {
    const tool = this.#touch(item_id, seq);
    if (tool?.type === "tool") Object.assign(tool, { waiting, asked: true });
  }
}

/** The key of the block that shows an event, or of the turn that it ends. */
export function keyOf({ event, seq, turn_id }: p.SessionEvent): string {
  if ("approval_id" in event) return event.approval_id;
  if ("item_id" in event && event.item_id) return event.item_id;
  return event.type === "turn_completed" && turn_id ? turn_id : String(seq);
}

function takeProgress(turn: Turn, { event, time }: p.SessionEvent): void {
  if (event.type === "turn_started") turn.startedAt = time;
  else if (event.type === "notice" && event.code === "worktree_applied") turn.isApply = true;
  else if (event.type === "plan_updated") turn.plan = event.steps;
  else if (event.type === "turn_completed") Object.assign(turn, { state: "done", end: event, endedAt: time });
}
