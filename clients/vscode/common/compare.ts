/** What the Compare Providers page and the extension say to each other. */
import type * as p from "hostler-client/protocol";

export interface Task {
  prompt: string;
  providers: string[];
  check?: string;
  mode?: p.Mode;
}

export interface ProviderOption {
  name: string;
  title: string;
  ready: boolean;
}

export type Outcome = p.TurnStatus | "starting" | "working" | "waiting" | "not_started" | "discarded";

export type Check =
  { type: "pending" } | ({ type: "done" } & p.SessionCheckResult) | { type: "error"; message: string };

/** One provider's row of the table. */
export interface EntryState {
  provider: string;
  title: string;
  hasSession: boolean;
  outcome: Outcome;
  /** What it is doing, or what went wrong. */
  detail?: string;
  check?: Check;
  /** The time that it has worked until `workingSince`. */
  milliseconds: number;
  workingSince?: string;
  usage?: p.Usage;
}

export interface ComparisonState {
  task: Task;
  entries: EntryState[];
  applied?: { provider: string; files: number; undone: boolean };
}

/** By provider. */
export type Diffs = Partial<Record<string, p.SessionDiffResult>>;

/** The diffs are large and seldom change, so they travel apart from the state. */
export type ComparePush = { type: "state"; comparison?: ComparisonState } | { type: "diffs"; diffs: Diffs };

export interface CompareActions {
  /** Starts the pushes. */
  open(): Promise<void>;
  providers(): Promise<ProviderOption[]>;
  start(task: Task): Promise<void>;
  stop(): Promise<void>;
  retry(provider: string): void;
  runCheck(provider: string): void;
  openChat(provider: string): Promise<void>;
  /** Against the start, or against what another provider made of the file. */
  openChange(provider: string, path: string, other?: string): Promise<void>;
  apply(provider: string): Promise<void>;
  undo(): Promise<void>;
  /** Discards all that is not applied, and goes back to the form. */
  finish(): Promise<void>;
}

export function isBusy({ outcome }: EntryState): boolean {
  return outcome === "starting" || outcome === "working" || outcome === "waiting";
}
