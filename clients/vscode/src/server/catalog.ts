import { setTimeout as sleep } from "node:timers/promises";
import { ConnectionError, HostlerError } from "hostler-client";
import type * as p from "hostler-client/protocol";
import * as vscode from "vscode";

import { baseName, capitalized } from "../../common/format";
import { isEqual } from "../../common/objects";
import { reportError } from "../notify";
import type { Server } from "./server";

const STORE_RETRY_MS = 3000;

/** The server's agents, sessions and providers, kept current by `watch`. */
export class Catalog {
  agents = new Map<string, p.Agent>();
  sessions = new Map<string, p.Session>();
  /** Absent until something has asked for them, since the server runs each CLI to find out. */
  providers?: p.ProviderInfo[];
  loaded = false;
  /** Why the lists cannot be read for now, as while an upgrade waits for a detached turn. */
  storeProblem?: string;
  #loading?: Promise<void>;
  #checkingProviders?: Promise<p.ProviderInfo[]>;
  #changesWhileLoading?: (() => void)[];
  readonly #changed = new vscode.EventEmitter<void>();
  readonly #loadedAnew = new vscode.EventEmitter<void>();
  readonly onChange = this.#changed.event;
  /** The lists have been read from a server that has just started. */
  readonly onLoad = this.#loadedAnew.event;

  constructor(private readonly server: Server) {
    server.onState(() => {
      if (server.state.type === "ready") this.#loading = this.#load();
      else if (server.state.type !== "reconnecting") this.#forget();
    });
    server.onAgent(({ agent_id, agent }) => this.#apply(() => put(this.agents, agent_id, agent)));
    server.onSession(({ session_id, session }) => this.#apply(() => put(this.sessions, session_id, session)));
  }

  /** False while there is no server, and while the lists are being read. */
  get isCurrent(): boolean {
    return this.loaded && this.server.state.type === "ready" && !this.#changesWhileLoading;
  }

  /** Until then the lists are empty, or those of the last server. */
  async whenLoaded(): Promise<void> {
    await this.server.ready();
    await this.#loading;
  }

  /** Takes a session from an answer, which can come before its `session/changed`. */
  add(session: p.Session): void {
    if (!this.sessions.has(session.session_id)) this.#apply(() => this.sessions.set(session.session_id, session));
  }

  async session(session_id: string): Promise<p.Session> {
    return this.sessions.get(session_id) ?? (await this.server.sessionRead({ session_id })).session;
  }

  /** As it is stored now. Absent if it has been deleted. */
  async readAgent(agent_id: string): Promise<p.Agent | undefined> {
    return (await unlessMissing(this.server.configRead({ agent_id })))?.agent;
  }

  sessionsOf(agentId: string): p.Session[] {
    const sessions = [...this.sessions.values()].filter((session) => session.agent_id === agentId);
    return sessions.sort(byLastUse);
  }

  withStatus(status: p.SessionStatus): p.Session[] {
    return [...this.sessions.values()].filter((session) => session.status === status);
  }

  /** The result of the latest check, which may still be running. */
  listProviders(): Promise<p.ProviderInfo[]> {
    return this.#checkingProviders ?? this.checkProviders();
  }

  checkProviders(): Promise<p.ProviderInfo[]> {
    const checking = this.server.providerList().then(({ providers }) => {
      const hasChanged = !isEqual(this.providers, providers);
      this.providers = providers;
      if (hasChanged) this.#changed.fire();
      return providers;
    });
    checking.catch(() => (this.#checkingProviders = undefined));
    return (this.#checkingProviders = checking);
  }

  provider(name?: string): p.ProviderInfo | undefined {
    return this.providers?.find((provider) => provider.name === name);
  }

  providerTitle(name = ""): string {
    return this.provider(name)?.title ?? capitalized(name);
  }

  agentName({ config }: p.Agent): string {
    return config.name ?? `${this.providerTitle(config.provider)} in ${baseName(config.workspace)}`;
  }

  async #load(): Promise<void> {
    const changes: (() => void)[] = (this.#changesWhileLoading = []);
    try {
      const { agents, sessions } = await this.#read();
      this.agents = new Map(agents.map((agent) => [agent.agent_id, agent]));
      this.sessions = new Map(sessions.map((session) => [session.session_id, session]));
      for (const change of changes) change();
      this.storeProblem = undefined;
      this.#setLoaded(true);
      this.#loadedAnew.fire();
    } catch (error) {
      if (!(error instanceof ConnectionError)) reportError(error);
      if (isStoreProblem(error)) void this.#waitForStore(error.message);
    } finally {
      if (this.#changesWhileLoading === changes) this.#changesWhileLoading = undefined;
    }
  }

  async #read(): Promise<{ agents: p.Agent[]; sessions: p.Session[] }> {
    const { agents } = await this.server.agentList();
    const sessions: p.Session[] = [];
    let cursor: string | undefined;
    do {
      const page = await this.server.sessionList({ cursor, limit: 1000 });
      sessions.push(...page.sessions);
      cursor = page.next_cursor;
    } while (cursor);
    return { agents, sessions };
  }

  /** Every open page has failed too, and a new server makes them all load again. */
  async #waitForStore(problem: string): Promise<void> {
    const { state } = this.server;
    this.storeProblem = problem;
    this.#changed.fire();
    const stillFails = () => this.#read().then(() => false, isStoreProblem);
    do await sleep(STORE_RETRY_MS);
    while (this.server.state === state && (await stillFails()));
    if (this.server.state === state) await this.server.restart();
  }

  #apply(change: () => void): void {
    this.#changesWhileLoading?.push(change);
    change();
    this.#changed.fire();
  }

  #forget(): void {
    this.agents.clear();
    this.sessions.clear();
    this.providers = this.#checkingProviders = this.storeProblem = undefined;
    this.#setLoaded(false);
  }

  #setLoaded(loaded: boolean): void {
    this.loaded = loaded;
    void vscode.commands.executeCommand("setContext", "hostler.loaded", loaded);
    this.#changed.fire();
  }
}

export async function unlessMissing<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof HostlerError && error.type === "not_found") return undefined;
    throw error;
  }
}

function isStoreProblem(error: unknown): error is HostlerError {
  return error instanceof HostlerError && error.type === "storage";
}

function put<T>(map: Map<string, T>, key: string, value?: T): void {
  if (value) map.set(key, value);
  else map.delete(key);
}

export function sessionTitle(session: p.Session): string {
  return session.title ?? "New session";
}

export function isInTurn({ status }: p.Session): boolean {
  return status === "running" || status === "waiting";
}

export function lastUse(session: p.Session): string {
  return session.used_at ?? session.created_at;
}

/** Sorts the session that was used last to the front. */
export function byLastUse(a: p.Session, b: p.Session): number {
  return lastUse(b).localeCompare(lastUse(a));
}
