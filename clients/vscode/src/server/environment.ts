import { existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";

import { IS_WINDOWS } from "./programs";

/** A virtual environment in the extension's storage. Once it is complete, nothing changes it but its removal. */
export class Environment {
  readonly python: string;
  readonly #complete: string;
  /** Has a file for each process that uses it, named by its id. `hostler_in_use.py` adds those of Python. */
  readonly #users: string;

  constructor(readonly folder: string) {
    this.python = IS_WINDOWS ? join(folder, "Scripts", "python.exe") : join(folder, "bin", "python");
    this.#complete = join(folder, "complete");
    this.#users = join(folder, "users");
  }

  get serveCommand(): string[] {
    return [this.python, "-P", "-m", "hostler", "serve"];
  }

  get isComplete(): boolean {
    return existsSync(this.#complete);
  }

  /** Since anything was last added to its folder. */
  get ageMs(): number {
    return Date.now() - (statSync(this.folder, { throwIfNoEntry: false })?.mtimeMs ?? 0);
  }

  markComplete(): void {
    writeFileSync(this.#complete, "");
  }

  /** Keeps it for as long as this window lasts, so also between two of its servers. */
  use(): void {
    mkdirSync(this.#users, { recursive: true });
    writeFileSync(join(this.#users, String(process.pid)), "");
  }

  /** Forgets the users that have ended. */
  isInUse(): boolean {
    const users = namesIn(this.#users);
    const ended = users.filter((id) => !isAlive(Number(id)));
    for (const id of ended) rmSync(join(this.#users, id), { force: true });
    return ended.length < users.length;
  }

  async remove(): Promise<void> {
    rmSync(this.#complete, { force: true }); // First, since the rest can be cut off.
    await rm(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
}

function isAlive(processId: number): boolean {
  try {
    return process.kill(processId, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
