/** What the chat page and the extension say to each other. */
import type * as p from "hostler-client/protocol";

import type { ConnectionState } from "./connection";
import type { ChatCommandName } from "./slash";

export interface FileAttachment {
  type: "file";
  /** Absent for text that is no file's, such as a terminal's output. */
  uri?: string;
  /** As the user knows it: relative to their folder. */
  path: string;
  range?: p.LineRange;
  /** As it was when it was attached. Without it the file is read when the message is sent. */
  text?: string;
}

export type Attachment = FileAttachment | p.ImageInput;

export interface Draft {
  text: string;
  attachments: Attachment[];
}

export interface ChatState {
  connection: ConnectionState;
  trusted: boolean;
  inSideBar?: boolean;
  session?: p.Session;
  status?: p.SessionStatusResult;
  agentName?: string;
  capabilities?: p.Capabilities;
  /** The selection, or the file, of the editor that was last used. */
  suggestion?: FileAttachment;
}

export interface History {
  events: p.SessionEvent[];
  hasEarlier: boolean;
}

export interface ChangedFile {
  path: string;
  kind?: p.ChangeKind;
  lines?: { added: number; removed: number };
  withheld?: boolean;
}

export interface ChangeSummary {
  files: ChangedFile[];
  outsidePaths: string[];
}

export interface WorktreeSummary {
  files: ChangedFile[];
  lines: { added: number; removed: number };
  unapplied: boolean;
}

/** The event that a search found. */
export interface Match {
  seq: number;
  query: string;
}

export interface UnknownCommand {
  name: string;
  suggestions: string[];
}

export type Answer = Omit<p.ApprovalRespondParams, "session_id">;

export type ChatPush =
  | { type: "state"; state: ChatState }
  | { type: "history"; history: History }
  | { type: "events"; events: p.SessionEvent[] }
  | { type: "failure"; message: string }
  | { type: "add"; added: Draft }
  | { type: "reveal"; match: Match }
  | { type: "focus" };

export type ChatCommand = "resumeSession" | "showSetup" | "manageTrust";

export interface ChatActions {
  /** Starts the pushes. */
  open(): Promise<Draft>;
  /** A page of events, or all of them back to `untilSeq`. */
  earlier(beforeSeq: number, untilSeq?: number): Promise<History>;
  saveDraft(draft: Partial<Draft>): void;
  warm(): Promise<void>;
  attach(file: FileAttachment): void;
  /** Answers with the command if the message was refused for it. */
  send(draft: Draft, how: { steer: boolean; checkCommand: boolean }): Promise<UnknownCommand | undefined>;
  /** For a steer that was not delivered. */
  sendAgain(input: p.Input[]): Promise<void>;
  /** Starts one more turn for a failed one, however often it is called. */
  tryAgain(turnId: string, input: p.Input[]): Promise<void>;
  listCommands(): Promise<p.SessionCommand[]>;
  /** Those of all sessions in the folder, newest first. */
  listPrompts(): Promise<string[]>;
  runSlash(name: Exclude<ChatCommandName, "status">, word?: string): Promise<void>;
  cycleMode(): Promise<void>;
  interrupt(turnId?: string): Promise<p.Empty>;
  respond(answer: Answer): Promise<p.Empty>;
  run(command: ChatCommand): Promise<void>;
  copy(text: string): Promise<void>;
  findFiles(query: string): Promise<FileAttachment[]>;
  pickFiles(): Promise<FileAttachment[]>;
  openFile(path: string, line?: number): Promise<void>;
  openAttached(file: p.FileInput): Promise<void>;
  /** The workspace's own file, and not its copy in the worktree. */
  openAppliedFile(path: string): Promise<void>;
  readMadeFile(path: string): Promise<p.FileReadResult>;
  openMadeFile(path: string): Promise<void>;
  openProposal(change: p.FileChange): Promise<void>;
  summarize(turnId: string): Promise<ChangeSummary>;
  openChange(turnId: string, path: string): Promise<void>;
  review(turnId: string): Promise<void>;
  /** With a path, only that file. */
  revert(turnId: string, path?: string): Promise<void>;
  redo(turnId: string, path?: string): Promise<void>;
  rewind(turnId: string, prompt: p.Input[]): Promise<void>;
  summarizeWorktree(): Promise<WorktreeSummary>;
  openWorktreeChange(path: string): Promise<void>;
  reviewWorktree(): Promise<void>;
  apply(): Promise<void>;
  applyAsBranch(): Promise<void>;
}
