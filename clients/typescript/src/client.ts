import { EventEmitter } from "node:events";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { Connection, type ProcessOptions } from "./connection.js";
import { ConnectionError, HostlerError } from "./errors.js";
import { Inbox } from "./inbox.js";
import { Methods } from "./methods.js";
import type * as p from "./protocol.js";
import { type Callbacks, SessionHandle } from "./session.js";

const RESTART_DELAYS_MS = [100, 500, 1000, 2000, 5000, 10_000, 30_000];
const HEALTHY_AFTER_MS = 10_000;

const RUN_A_SESSION = new Set([
  "session/spawn",
  "session/fork",
  "session/resume",
  "session/compact",
  "turn/start",
  "turn/steer",
]);
const STOP_A_SESSION = new Set(["session/stop", "session/delete", "session/launch"]);
const MOVE_A_SUBSCRIPTION = new Set(["session/resume", "events/subscribe", "session/delete"]);

export interface ClientOptions extends ProcessOptions, p.InitializeParams {
  /** The wait before each try to replace a server that has ended. With `[]` the client closes instead. */
  restartDelaysMs?: readonly number[];
}

type SessionSettings = Pick<p.SessionSpawnParams, "model" | "effort" | "permissions" | "limits">;

/** With `agent_id`, the session is that agent's. Otherwise the other fields are the config of its agent. */
export interface SpawnOptions extends Partial<p.AgentConfig>, SessionSettings, Callbacks {
  agent_id?: string;
}

export interface ClientEvents extends Omit<p.NotificationTable, "session/event"> {
  /** The server has ended. Calls now wait for the next one. */
  disconnected: ConnectionError;
  /** Another server runs. Changes to agents and sessions in between were not announced. */
  reconnected: p.InitializeResult;
  /** The client has ended for good: by `close`, or with the error on which it gave up. */
  closed: Error | undefined;
}

/** Runs a hostler server, and replaces it if it ends. */
export class Client extends Methods {
  /** The present server's answer to `initialize`. */
  info!: p.InitializeResult;
  readonly #listeners = new EventEmitter().setMaxListeners(0);
  readonly #inboxes = new Set<Inbox>();
  readonly #runningSessions = new Set<string>();
  /** The tools that this client lent, by session. Each new server is given them again. */
  readonly #tools = new Map<string, p.ClientTool[]>();
  readonly #closing = new AbortController();
  #latest?: Connection;
  #ready: Promise<Connection>;
  #failedStarts = 0;

  /**
   * `command` is any command with a server on its stdio, such as `["ssh", "host", "hostler", "serve"]`.
   * Aborting `signal` ends a command that has not yet answered.
   */
  static async start(
    command: readonly string[] = ["hostler", "serve"],
    options: ClientOptions = {},
    signal?: AbortSignal,
  ): Promise<Client> {
    signal?.throwIfAborted();
    const client = new Client(command, options);
    await unlessAborted(client.#ready, signal).catch(async (error: unknown) => {
      await client.close();
      throw error;
    });
    void client.#supervise();
    return client;
  }

  private constructor(
    private readonly command: readonly string[],
    private readonly options: ClientOptions,
  ) {
    super();
    this.#ready = this.#connect();
  }

  /** The process id of the server command. */
  get pid(): number | undefined {
    return this.#latest?.pid;
  }

  /** Aborting `signal` cancels the request. */
  override async call<M extends keyof p.MethodTable>(
    method: M,
    params: p.MethodTable[M]["params"],
    signal?: AbortSignal,
  ): Promise<p.MethodTable[M]["result"]> {
    const connection = await unlessAborted(this.#ready, signal);
    if (this.#closing.signal.aborted) throw new ConnectionError("The client is closed.");
    if (method === "shutdown") this.#closing.abort();
    const named = (params as Partial<p.SessionParams>).session_id;
    // Noted before the answer, since a server can take the prompt and die without giving one.
    if (named && method !== "session/fork" && RUN_A_SESSION.has(method)) this.#runningSessions.add(named);
    const result = await connection.call(method, params, signal);
    const sessionId = (result as Partial<p.SessionResult>).session?.session_id ?? named;
    if (sessionId && RUN_A_SESSION.has(method)) this.#runningSessions.add(sessionId);
    if (sessionId && STOP_A_SESSION.has(method)) this.#runningSessions.delete(sessionId);
    if (sessionId) this.#noteTools(sessionId, method, params);
    if (MOVE_A_SUBSCRIPTION.has(method) || method === "agent/delete") this.#fallBehind(sessionId);
    return result;
  }

  /** Starts a session. The default workspace is the current folder. An agent with no `name` has no memory. */
  async spawn(options: SpawnOptions = {}): Promise<SessionHandle> {
    const { agent_id, model, effort, permissions, limits, tools, onApproval, ...config } = options;
    const hasConfig = !agent_id || Object.keys(config).length > 0;
    const { session } = await this.sessionSpawn({
      agent_id,
      config: hasConfig ? { ...config, workspace: absolute(config.workspace ?? ".") } : undefined,
      model,
      effort,
      permissions,
      limits,
      tools: tools?.map(({ spec }) => spec),
    });
    return this.#handle({ session, pending_approvals: [] }, { tools, onApproval });
  }

  /** Goes on with a session, and lends it these tools. */
  async resume(session_id: string, callbacks: Callbacks = {}): Promise<SessionHandle> {
    const before = await this.sessionRead({ session_id });
    const tools = callbacks.tools?.map(({ spec }) => spec);
    if (tools) await this.sessionUpdate({ session_id, patch: { tools } });
    await this.sessionResume({ session_id });
    return this.#handle(before, callbacks);
  }

  /** Returns the function that removes the listener. `agent/changed` and `session/changed` need `watch`. */
  on<N extends keyof ClientEvents>(name: N, listener: (value: ClientEvents[N]) => void): () => void {
    this.#listeners.on(name, listener);
    return () => void this.#listeners.off(name, listener);
  }

  /**
   * A session's events after `afterSeq`, in order and each once, however often the server is replaced.
   * It starts no provider, and ends when `signal` is aborted or the client is closed.
   */
  async *events(sessionId: string, afterSeq = 0, signal?: AbortSignal): AsyncGenerator<p.SessionEvent, void> {
    const inbox = new Inbox(sessionId);
    const stopped = () => this.#closing.signal.aborted || signal?.aborted;
    const wake = () => inbox.fallBehind();
    let seq = afterSeq;
    let subscribedOn: Connection | undefined;

    const readJournal = async (): Promise<p.SessionEvent[]> => {
      const connection = await unlessAborted(this.#ready, signal);
      try {
        if (connection !== subscribedOn) await this.eventsSubscribe({ session_id: sessionId }, signal);
        subscribedOn = connection;
        const page = await connection.call("events/read", { session_id: sessionId, after_seq: seq }, signal);
        if (page.has_more) inbox.fallBehind();
        return page.events;
      } catch (error) {
        if (error instanceof ConnectionError) return []; // The supervisor wakes the stream when it has an outcome.
        throw error;
      }
    };

    this.#inboxes.add(inbox);
    signal?.addEventListener("abort", wake);
    try {
      while (!stopped()) {
        const taken = await inbox.take();
        for (const event of taken === "behind" ? await readJournal() : taken) {
          if (stopped()) return;
          if (event.seq === seq + 1) {
            seq = event.seq;
            yield event;
          } else if (event.seq > seq) {
            inbox.fallBehind();
          }
        }
      }
    } catch (error) {
      if (!stopped()) throw error;
    } finally {
      this.#inboxes.delete(inbox);
      signal?.removeEventListener("abort", wake);
    }
  }

  /** Stops the server, which interrupts the turns that are not detached, and waits until it has gone. */
  async close(): Promise<void> {
    this.#closing.abort();
    this.#fallBehind();
    await this.#latest?.close();
  }

  #handle(state: p.SessionReadResult, callbacks: Callbacks): SessionHandle {
    return new SessionHandle(this, state, callbacks, (text) => this.options.onLog?.(text));
  }

  #noteTools(sessionId: string, method: string, params: unknown): void {
    const { tools, patch } = params as p.SessionSpawnParams & { patch?: { tools?: p.ClientTool[] | null } };
    const given = method === "session/update" ? patch?.tools : tools;
    if (given) this.#tools.set(sessionId, given);
    else if (given === null || method === "session/delete") this.#tools.delete(sessionId);
  }

  /** Resuming ends the turn that the last server left open, and runs the queued ones, which may need the tools. */
  async #resumeOn(connection: Connection, session_id: string): Promise<void> {
    const tools = this.#tools.get(session_id);
    if (tools) await connection.call("session/update", { session_id, patch: { tools } });
    await connection.call("session/resume", { session_id });
  }

  async #connect(): Promise<Connection> {
    const connection = new Connection(this.command, this.options, (method, params) => this.#notified(method, params));
    this.#latest = connection;
    try {
      const { client_info, watch } = this.options;
      this.info = await connection.call("initialize", { client_info, watch });
      for (const session_id of this.#runningSessions) {
        await this.#resumeOn(connection, session_id).catch((error: unknown) => {
          if (!(error instanceof HostlerError)) throw error;
          this.#runningSessions.delete(session_id);
          this.options.onLog?.(`Session ${session_id} was not resumed: ${error.message}\n`);
        });
      }
      return connection;
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  async #supervise(): Promise<void> {
    let failure: unknown;
    try {
      for (let connection = await this.#ready; ;) {
        const since = Date.now();
        const end = await connection.ended;
        if (this.#closing.signal.aborted) break;
        if (Date.now() - since > HEALTHY_AFTER_MS) this.#failedStarts = 0;
        this.#ready = this.#reconnect(end);
        this.#emit("disconnected", end);
        connection = await this.#ready;
        this.#fallBehind();
        this.#emit("reconnected", this.info);
      }
    } catch (error) {
      if (!this.#closing.signal.aborted) failure = error;
    }
    this.#fallBehind();
    this.#emit("closed", failure);
  }

  async #reconnect(reason: unknown): Promise<Connection> {
    const { signal } = this.#closing;
    for (const delay of (this.options.restartDelaysMs ?? RESTART_DELAYS_MS).slice(this.#failedStarts)) {
      this.#failedStarts++;
      await sleep(delay, undefined, { signal }).catch(() => undefined);
      if (signal.aborted) throw new ConnectionError("The client is closed.");
      try {
        return await this.#connect();
      } catch (error) {
        reason = error;
      }
    }
    throw reason;
  }

  #notified(method: string, params: unknown): void {
    if (method === "session/event") {
      const event = params as p.SessionEvent;
      for (const inbox of this.#inboxes) if (inbox.sessionId === event.session_id) inbox.put(event);
    } else if (method === "session/changed") {
      const { session_id, session } = params as p.SessionChanged;
      if (!session) this.#fallBehind(session_id); // Its streams learn from the journal that it is gone.
      this.#emit(method, params);
    } else if (method === "agent/changed") {
      this.#emit(method, params);
    }
  }

  /** Makes the streams of one session, or of all, catch up from the journal. */
  #fallBehind(sessionId?: string): void {
    for (const inbox of this.#inboxes) if (!sessionId || inbox.sessionId === sessionId) inbox.fallBehind();
  }

  /** In a task of its own, so that a listener which throws cannot break the connection. */
  #emit(name: keyof ClientEvents, value: unknown): void {
    queueMicrotask(() => this.#listeners.emit(name, value));
  }
}

/** A path that starts with a slash may be a remote server's, so it stays as it is on any system. */
function absolute(path: string): string {
  return path.startsWith("/") ? path : resolve(path);
}

function unlessAborted<T>(promise: Promise<T>, signal?: AbortSignal): Promise<T> {
  if (!signal) return promise;
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason as Error);
    signal.addEventListener("abort", abort);
    void promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
