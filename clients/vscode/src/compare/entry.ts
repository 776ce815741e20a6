import { ConnectionError } from "hostler-client";
import type * as p from "hostler-client/protocol";

import { messageOf } from "../../common/bridge";
import type { Check, EntryState, Outcome, Task } from "../../common/compare";
import { Feed } from "../chat/feed";
import { spawn, startTurn } from "../server/sessions";
import type { Services } from "../services";
import { Progress } from "./progress";

const TURN_KEY = "compare-providers";

/** What a reload must not lose of an entry. The rest is read from its session. */
export interface SavedEntry {
  provider: string;
  sessionId?: string;
  prompted?: boolean;
  failure?: string;
  /** `seq` is the end of the turn that was checked. */
  checked?: { seq: number; check: Check };
}

/** What an entry needs of its comparison. */
export interface Owner {
  task: Task;
  workspace: string;
  runCheck(params: p.SessionCheckParams, signal: AbortSignal): Promise<p.SessionCheckResult>;
  changed(what: "saved" | "state" | "diffs"): void;
}

/** One provider's attempt at the task, in a worktree. Each step is saved, so after a reload it goes on from there. */
export class Entry {
  readonly progress = new Progress();
  diff?: p.SessionDiffResult;
  /** Why it has not got the task. */
  #failure?: string;
  /** Why its events or its changes cannot be read. */
  #problem?: string;
  #beginning: Promise<void>;
  #feed?: Feed;
  #checking?: AbortController;
  #assessedSeq?: number;
  #starting = new AbortController();

  constructor(
    private readonly services: Services,
    private readonly owner: Owner,
    readonly saved: SavedEntry,
  ) {
    this.#failure = saved.failure;
    this.#beginning = this.#begin();
  }

  get session(): p.Session | undefined {
    return this.services.catalog.sessions.get(this.saved.sessionId ?? "");
  }

  get title(): string {
    return this.services.catalog.providerTitle(this.saved.provider);
  }

  state(): EntryState {
    const { provider, checked } = this.saved;
    const { end, activity, milliseconds, workingSince } = this.progress;
    const outcome = this.#outcome();
    const check = checked && checked.seq === end?.seq ? checked.check : undefined;
    return {
      provider,
      title: this.title,
      hasSession: this.session !== undefined,
      outcome,
      detail: outcome === "discarded" ? undefined : (this.#failure ?? this.#problem ?? end?.error?.message ?? activity),
      check: this.#checking ? { type: "pending" } : check,
      milliseconds,
      workingSince: outcome === "discarded" ? undefined : workingSince,
      usage: this.session?.usage,
    };
  }

  retry(): void {
    this.#starting = new AbortController();
    this.#failure = undefined;
    this.#save({ failure: undefined });
    this.#beginning = this.#beginning.then(() => this.#begin());
  }

  async runCheck(): Promise<void> {
    const command = this.owner.task.check;
    const session_id = this.saved.sessionId;
    const seq = this.progress.end?.seq;
    if (!command || !session_id || !seq) return;
    this.#checking?.abort();
    const checking = (this.#checking = new AbortController());
    this.owner.changed("state");
    const check = await this.owner.runCheck({ session_id, command }, checking.signal).then(
      (result): Check => ({ type: "done", ...result }),
      (error: unknown): Check | undefined =>
        // A check that a reload has cut short has no result, so that it runs again afterwards.
        error instanceof ConnectionError
          ? undefined
          : { type: "error", message: checking.signal.aborted ? "Stopped" : messageOf(error) },
    );
    if (this.#checking !== checking) return;
    this.#checking = undefined;
    this.#save({ checked: check && { seq, check } });
    await this.#readDiff(); // The user may have edited the worktree before they ran the check again.
  }

  async stop(): Promise<void> {
    this.#starting.abort(new Error("It was stopped before it got the task."));
    this.#checking?.abort();
    await this.#beginning;
    if (this.session) await this.services.server.turnInterrupt({ session_id: this.session.session_id });
  }

  async discard(): Promise<void> {
    await this.stop();
    if (this.session) await this.services.server.sessionDelete({ session_id: this.session.session_id, discard: true });
    this.dispose();
  }

  dispose(): void {
    this.#feed?.dispose();
    this.#checking?.abort();
  }

  #outcome(): Outcome {
    if (this.saved.sessionId && !this.session && this.services.catalog.loaded) return "discarded";
    if (this.#failure) return "not_started";
    if (this.session?.status === "waiting") return "waiting";
    return this.progress.end?.status ?? (this.progress.isRunning ? "working" : "starting");
  }

  async #begin(): Promise<void> {
    try {
      if (!this.saved.prompted && !this.#failure) await this.#prompt();
    } catch (error) {
      this.#failure = messageOf(error);
      // A start that a reload has cut short goes on afterwards.
      this.#save({ failure: error instanceof ConnectionError ? undefined : this.#failure });
    }
    if (this.saved.prompted && this.saved.sessionId) this.#follow(this.saved.sessionId);
  }

  async #prompt(): Promise<void> {
    const { server, catalog } = this.services;
    const { workspace, task } = this.owner;
    const params = {
      workspace,
      override: { provider: this.saved.provider },
      permissions: task.mode && { mode: task.mode },
    };
    const { sessionId } = this.saved;
    const { signal } = this.#starting;
    const session = await (sessionId
      ? catalog.session(sessionId)
      : spawn(server, { ...params, worktree: true }, signal));
    const { session_id } = session;
    catalog.add(session);
    this.#save({ sessionId: session_id });
    signal.throwIfAborted();
    await startTurn(server, session, [{ type: "text", text: task.prompt }], TURN_KEY);
    this.#save({ prompted: true });
    // With the same prompt, all of them would have the same title.
    const { title = "" } = (await server.sessionRead({ session_id })).session;
    await server.sessionRename({ session_id, title: `${this.title}: ${title}` });
  }

  #follow(sessionId: string): void {
    this.#feed ??= new Feed(
      this.services.server,
      sessionId,
      (push) => {
        if (push.type === "failure") this.#problem = push.message;
        if (push.type === "events") for (const event of push.events) this.progress.take(event);
        this.owner.changed("state");
        this.#assess().catch(() => undefined); // It is tried again at the next event.
      },
      0,
    );
  }

  /** Reads the changes and runs the check, once for each turn that ends. */
  async #assess(): Promise<void> {
    const { end } = this.progress;
    const session_id = this.saved.sessionId;
    if (!end || !session_id || end.seq === this.#assessedSeq) return;
    // While the journal is being replayed, a later turn may already be running.
    const { last_seq } = (await this.services.server.sessionRead({ session_id })).session;
    if (last_seq > this.progress.lastSeq || end !== this.progress.end || end.seq === this.#assessedSeq) return;
    this.#assessedSeq = end.seq;
    await this.#readDiff();
    if (end.status === "completed" && this.saved.checked?.seq !== end.seq) await this.runCheck();
  }

  async #readDiff(): Promise<void> {
    try {
      this.diff = await this.services.server.sessionDiff({ session_id: this.saved.sessionId ?? "" });
      this.#problem = undefined;
    } catch (error) {
      this.#problem = messageOf(error);
    }
    this.owner.changed("diffs");
  }

  #save(part: Partial<SavedEntry>): void {
    Object.assign(this.saved, part);
    this.owner.changed("saved");
  }
}
