/** What a transcript is made of. `seq` is that of the last event which changed the thing. */
import type * as p from "hostler-client/protocol";

interface Base {
  key: string;
  seq: number;
}

export interface PromptBlock extends Base {
  type: "prompt";
  input: p.Input[];
  /** A steer that the model has not been given: not yet, never, or only as a later message. */
  undelivered?: "waiting" | "dropped" | "resent";
}

export interface TextBlock extends Base {
  type: "message" | "reasoning";
  text: string;
  done: boolean;
}

export interface ToolBlock extends Base {
  type: "tool";
  start: p.ToolStarted;
  end?: p.ToolCompleted;
  output: string;
  /** Whether it waits for an approval. */
  waiting: boolean;
  /** An approval has shown what it does. */
  asked?: boolean;
}

export interface ApprovalBlock extends Base {
  type: "approval";
  request: p.ApprovalRequested;
  resolution?: p.ApprovalResolved;
}

export interface FileBlock extends Base {
  type: "file";
  path: string;
}

export interface NoticeBlock extends Base {
  type: "notice";
  notice: p.Notice;
}

/** An action that the session's permissions refused. */
export interface RefusalBlock extends Base {
  type: "refusal";
  refusal: p.PermissionDecided;
}

export type Block = PromptBlock | TextBlock | ToolBlock | ApprovalBlock | FileBlock | NoticeBlock | RefusalBlock;

export interface Turn extends Base {
  type: "turn";
  state: "queued" | "running" | "done";
  blocks: Block[];
  startedAt?: string;
  endedAt?: string;
  plan?: p.PlanStep[];
  end?: p.TurnCompleted;
  /** It is no prompt's turn: the worktree's changes were merged into the workspace. */
  isApply?: boolean;
  /** The files that are reverted now. */
  reverted: "all" | string[];
}

/** It was queued when its session stopped, and runs as soon as anything starts the session again. */
export function waitsForResume(turn: Turn, session?: p.Session): boolean {
  // The session is reported apart from the events, and may be older than a message that has just started it.
  return turn.state === "queued" && session?.status === "stopped" && session.last_seq >= turn.seq;
}
