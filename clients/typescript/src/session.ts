/** One session: runs its turns, and answers their approvals and tool calls. */
import { randomUUID } from "node:crypto";

import type { Client } from "./client.js";
import { ConnectionError, HostlerError, TurnFailed } from "./errors.js";
import type * as p from "./protocol.js";
import { type Infer, jsonSchemaOf, parse, type Schema } from "./schema.js";
import type { Tool } from "./tools.js";

const NOBODY_TO_ASK = "Nobody can be asked. Go on without this, or say what you need.";

export type Prompt = string | p.Input[];
export type Answer = p.Decision | Omit<p.ApprovalRespondParams, "session_id" | "approval_id">;

export interface Callbacks {
  tools?: Tool[];
  /**
   * Without it, each approval of a turn that you run is denied. If it throws, that approval is denied.
   * `signal` is aborted when the approval needs no answer any more.
   */
  onApproval?: (request: p.ApprovalRequested, signal: AbortSignal) => Answer | Promise<Answer>;
}

export interface RunOptions<S extends Schema = Schema> {
  /** The schema that the answer must fit. */
  output?: S;
  /** Aborting it interrupts the turn. */
  signal?: AbortSignal;
}

export interface Result<T = unknown> {
  session_id: string;
  turn_id: string;
  /** The agent's last message. */
  text: string;
  /** The typed answer, if the turn was given an `output`. */
  output: T;
  usage?: p.Usage;
  changed_paths: string[];
}

/** Made by `Client.spawn` and `Client.resume`. */
export class SessionHandle {
  readonly id: string;
  readonly #closing = new AbortController();
  /** The callbacks that are running, by the id of their tool call or approval. */
  readonly #running = new Map<string, AbortController>();
  #lastSeq: number;

  constructor(
    private readonly client: Client,
    { session, pending_approvals }: p.SessionReadResult,
    private readonly callbacks: Callbacks,
    private readonly log: (text: string) => void,
  ) {
    this.id = session.session_id;
    this.#lastSeq = session.last_seq;
    if (callbacks.onApproval) for (const request of pending_approvals) this.#decide(request);
    void this.#serve();
  }

  /** Runs a turn to its end. A turn that does not complete throws `TurnFailed`. */
  async run<S extends Schema>(prompt: Prompt, options: RunOptions<S> = {}): Promise<Result<Infer<S>>> {
    const events = this.stream(prompt, options);
    for (;;) {
      const next = await events.next();
      if (next.done) return next.value;
    }
  }

  /** Runs a turn, and yields its events up to `turn_completed`. Leaving the loop earlier interrupts the turn. */
  async *stream<S extends Schema>(
    prompt: Prompt,
    { output, signal }: RunOptions<S> = {},
  ): AsyncGenerator<p.Event, Result<Infer<S>>> {
    signal?.throwIfAborted();
    this.#closing.signal.throwIfAborted();
    const afterSeq = this.#lastSeq;
    const ids = { session_id: this.id, turn_id: await this.#startTurn(prompt, output) };
    let text = "";
    let end: p.TurnCompleted | undefined;
    try {
      for await (const { event, turn_id } of this.client.events(this.id, afterSeq, signal)) {
        if (event.type === "approval_requested" && !this.callbacks.onApproval) {
          // One with no turn comes from a background command, which may hold this turn up.
          if (!turn_id || turn_id === ids.turn_id) this.#decide(event);
        }
        if (turn_id !== ids.turn_id) continue;
        if (event.type === "message_completed") text = event.text;
        if (event.type === "turn_completed") end = event;
        yield event;
        if (end) break;
      }
    } finally {
      if (!end) await this.client.turnInterrupt(ids).catch(() => undefined); // The first error is the one to report.
    }
    if (!end) throw signal?.aborted ? signal.reason : new ConnectionError("The client is closed.");
    const result = { ...ids, text, output: undefined, usage: end.usage, changed_paths: end.changed_paths ?? [] };
    if (end.status !== "completed") throw new TurnFailed(result, end.error);
    return { ...result, output: (output && (await parse(output, end.output))) as Infer<S> };
  }

  /** Stops the provider and the callbacks. `Client.resume` opens the session again. */
  async close(): Promise<void> {
    this.#closing.abort(new Error("The session is closed."));
    await this.client.sessionStop({ session_id: this.id });
  }

  /** If the server ends before it answers, the key lets the next one tell whether the prompt was taken. */
  async #startTurn(prompt: Prompt, output?: Schema): Promise<string> {
    const params: p.TurnStartParams = {
      session_id: this.id,
      input: typeof prompt === "string" ? [{ type: "text", text: prompt }] : prompt,
      output_schema: output && jsonSchemaOf(output),
      idempotency_key: randomUUID(),
    };
    try {
      return (await this.client.turnStart(params)).turn_id;
    } catch (error) {
      if (!(error instanceof ConnectionError)) throw error;
      return (await this.client.turnStart(params)).turn_id;
    }
  }

  /** Runs the callbacks for every turn of the session, whoever started it. */
  async #serve(): Promise<void> {
    try {
      for await (const { event, seq } of this.client.events(this.id, this.#lastSeq, this.#closing.signal)) {
        this.#lastSeq = seq;
        if (event.type === "tool_requested" && event.client_id === this.client.info.client_id) this.#runTool(event);
        else if (event.type === "approval_requested" && this.callbacks.onApproval) this.#decide(event);
        else if (event.type === "tool_resolved") this.#running.get(event.call_id)?.abort();
        else if (event.type === "approval_resolved") this.#running.get(event.approval_id)?.abort();
      }
    } catch (error) {
      this.#closing.abort(error); // The session was deleted, or the server cannot be started again.
    }
    for (const callback of this.#running.values()) callback.abort();
  }

  #runTool({ call_id, name, input }: p.ToolRequested): void {
    const ids = { session_id: this.id, call_id };
    this.#begin(
      call_id,
      async (signal) => {
        const tool = this.callbacks.tools?.find(({ spec }) => spec.name === name);
        if (!tool) throw new Error(`The app has no tool ${name}.`);
        await this.client.toolRespond({ ...ids, output: await tool.call(input, signal) });
      },
      (error) => this.client.toolRespond({ ...ids, error }),
    );
  }

  #decide(request: p.ApprovalRequested): void {
    const ids = { session_id: this.id, approval_id: request.approval_id };
    this.#begin(
      request.approval_id,
      async (signal) => {
        const answer = (await this.callbacks.onApproval?.(request, signal)) ?? {
          decision: "deny",
          message: NOBODY_TO_ASK,
        };
        await this.client.approvalRespond({ ...ids, ...(typeof answer === "string" ? { decision: answer } : answer) });
      },
      (error) => {
        this.log(`onApproval failed, so the request is denied: ${error}\n`);
        return this.client.approvalRespond({ ...ids, decision: "deny", message: NOBODY_TO_ASK });
      },
    );
  }

  /** Runs `answer` in the background. If it throws or the server refuses its answer, `fail` ends the call instead. */
  #begin(id: string, answer: (signal: AbortSignal) => Promise<void>, fail: (error: string) => Promise<unknown>): void {
    if (this.#running.has(id)) return;
    const controller = new AbortController();
    this.#running.set(id, controller);
    void answer(controller.signal)
      .catch((error: unknown) => {
        const hasEnded =
          controller.signal.aborted || (error instanceof HostlerError && error.type === "already_resolved");
        return hasEnded ? undefined : fail(error instanceof Error ? error.message || error.name : String(error));
      })
      .catch(() => undefined) // The call has ended meanwhile, or its server has.
      .finally(() => this.#running.delete(id));
  }
}
