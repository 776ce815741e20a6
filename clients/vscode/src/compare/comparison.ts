import type * as p from "hostler-client/protocol";

import type { ComparisonState, Diffs, Task } from "../../common/compare";
import { baseName, plural } from "../../common/format";
import { showDiff } from "../changes/diff-editor";
import { revert } from "../changes/undo";
import { WorktreeChanges } from "../changes/worktree";
import { confirm } from "../notify";
import type { Services } from "../services";
import { Entry, type Owner, type SavedEntry } from "./entry";

export interface SavedComparison {
  task: Task;
  workspace: string;
  entries: SavedEntry[];
  applied?: { provider: string; files: number; turnId: string };
}

/** One task that several providers work on, until the user applies one result or discards all. */
export class Comparison {
  readonly #entries: Entry[];
  #lastCheck: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly services: Services,
    readonly saved: SavedComparison,
    private readonly changed: Owner["changed"],
  ) {
    const { task, workspace } = saved;
    const owner: Owner = { task, workspace, changed, runCheck: (params, signal) => this.#runCheck(params, signal) };
    this.#entries = saved.entries.map((entry) => new Entry(services, owner, entry));
  }

  state(): ComparisonState {
    const { task, applied } = this.saved;
    const undone = applied !== undefined && this.entry(applied.provider).progress.reverted.has(applied.turnId);
    return { task, entries: this.#entries.map((entry) => entry.state()), applied: applied && { ...applied, undone } };
  }

  diffs(): Diffs {
    return Object.fromEntries(this.#entries.map(({ saved, diff }) => [saved.provider, diff]));
  }

  entry(provider: string): Entry {
    const entry = this.#entries.find(({ saved }) => saved.provider === provider);
    if (!entry) throw new Error(`${provider} is not in this comparison.`);
    return entry;
  }

  sessionId(provider: string): string {
    const { session, title } = this.entry(provider);
    if (!session) throw new Error(`${title} has no session.`);
    return session.session_id;
  }

  openChange(provider: string, path: string, other?: string): Promise<void> {
    if (!other) return new WorktreeChanges(this.services, this.sessionId(provider)).open(path);
    const sideOf = (name: string) => this.services.documents.ofWorktree(this.sessionId(name), path, "after");
    const title = `${baseName(path)} (${this.entry(provider).title} ↔ ${this.entry(other).title})`;
    return showDiff(sideOf(provider), sideOf(other), title);
  }

  async stop(): Promise<void> {
    await Promise.all(this.#entries.map((entry) => entry.stop()));
  }

  /** The others are discarded only after the apply has succeeded, so a conflict loses nothing. */
  async apply(provider: string): Promise<void> {
    const chosen = this.entry(provider);
    const others = this.#remaining().filter((entry) => entry !== chosen);
    const detail = `If they apply without a conflict, the work of ${namesOf(others)} is discarded for good.`;
    if (others.length && !(await confirm(`Apply the changes of ${chosen.title}?`, detail, "Apply"))) return;
    const { paths, turn_id } = await this.services.server.sessionApply({ session_id: this.sessionId(provider) });
    if (!turn_id) throw new Error(`The workspace has all the changes of ${chosen.title}. Nothing was discarded.`);
    this.saved.applied = { provider, files: paths.length, turnId: turn_id };
    this.changed("saved");
    await Promise.all(others.map((entry) => entry.discard()));
  }

  async undo(): Promise<void> {
    const { applied } = this.saved;
    if (!applied) return;
    await revert(this.services.server, { session_id: this.sessionId(applied.provider), turn_id: applied.turnId });
  }

  /** Discards every session but the one that was applied. False if the user would rather not. */
  async finish(): Promise<boolean> {
    const rest = this.#remaining().filter(({ saved }) => saved.provider !== this.saved.applied?.provider);
    const detail = `The work of ${namesOf(rest)} is lost for good.`;
    if (rest.length && !(await confirm(`Discard ${plural(rest.length, "session")}?`, detail, "Discard"))) return false;
    await Promise.all(rest.map((entry) => entry.discard()));
    for (const entry of this.#entries) entry.dispose();
    return true;
  }

  /** Those that have a session, or are about to get one. */
  #remaining(): Entry[] {
    return this.#entries.filter((entry) => entry.session ?? entry.state().outcome === "starting");
  }

  /** Checks run one at a time, because two test suites may need the same port or database. */
  #runCheck(params: p.SessionCheckParams, signal: AbortSignal): Promise<p.SessionCheckResult> {
    const check = this.#lastCheck.then(() => this.services.server.sessionCheck(params, signal));
    this.#lastCheck = check.catch(() => undefined);
    return check;
  }
}

function namesOf(entries: Entry[]): string {
  return new Intl.ListFormat("en").format(entries.map(({ title }) => title));
}
