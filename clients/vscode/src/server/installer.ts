import { createHash } from "node:crypto";
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { messageOf } from "../../common/bridge";
import { Environment, namesIn } from "./environment";
import { run } from "./programs";
import { findPython } from "./python";

const POLL_MS = 500;
/** The id of a window that was cut off may since have gone to another process. */
const LONGEST_INSTALL_MS = 5 * 60_000;
const SHOWN_LINES = 4;

const SITE_PACKAGES = "import json, sysconfig; print(json.dumps(sysconfig.get_path('purelib')))";

/**
 * Installs the server that the extension carries. Each install has a folder of its own, so it needs no lock, and
 * never touches an environment that is in use or that another install has left half made.
 */
export class Installer {
  #release?: string;

  constructor(
    /** Has the wheel, and the versions of its dependencies that were tested. */
    private readonly bundled: string,
    readonly folder: string,
    private readonly log: (text: string) => void,
  ) {}

  /** The user has agreed to an earlier install, and so to its upgrades. */
  get wasInstalled(): boolean {
    return this.#all().some((each) => each.isComplete);
  }

  /** The environment that has this release, if there is one that works. An upgrade of Python can break it. */
  async find(signal: AbortSignal): Promise<Environment | undefined> {
    const environment = await this.#firstThatWorks(this.#ofThisRelease(), signal);
    environment?.use();
    return environment;
  }

  /** The one of any release that was installed last, which serves until this release can be installed. */
  findLatest(signal: AbortSignal): Promise<Environment | undefined> {
    const newestFirst = this.#all().sort((a, b) => a.ageMs - b.ageMs);
    return this.#firstThatWorks(newestFirst, signal);
  }

  async #firstThatWorks(environments: Environment[], signal: AbortSignal): Promise<Environment | undefined> {
    for (const environment of environments.filter((each) => each.isComplete)) {
      const check = run([environment.python, "-I", "-c", "import hostler"], signal);
      const works = await check.then(
        () => true,
        () => false,
      );
      if (works && environment.isComplete) return environment;
    }
    signal.throwIfAborted();
    return undefined;
  }

  async install(report: (step: string) => void, signal: AbortSignal): Promise<Environment> {
    const fresh = new Environment(`${this.#prefix()}${Date.now().toString(36)}-${process.pid.toString(36)}`);
    fresh.use();
    try {
      // An upgrade begins in all windows at once. The first installs it for the others.
      while (this.#ofThisRelease().some((each) => each.folder < fresh.folder && isBeingInstalled(each))) {
        report("Waiting for another window, which is installing it");
        await sleep(POLL_MS, undefined, { signal });
      }
      return (await this.find(signal)) ?? (await this.#fill(fresh, report, signal));
    } finally {
      if (!fresh.isComplete) await this.#remove(fresh);
    }
  }

  /** Call it once this release works: until then an older one stands for the user's agreement. */
  async removeUnused(): Promise<void> {
    for (const environment of this.#all()) if (!environment.isInUse()) await this.#remove(environment);
  }

  async #fill(environment: Environment, report: (step: string) => void, signal: AbortSignal): Promise<Environment> {
    report("Looking for Python");
    const python = await findPython(signal);
    report("Making its environment");
    await this.#step("The environment could not be made.", [python, "-I", "-m", "venv", environment.folder], signal);
    const sitePackages = JSON.parse(await run([environment.python, "-I", "-c", SITE_PACKAGES], signal)) as string;
    for (const name of ["hostler_in_use.py", "hostler_in_use.pth"]) {
      copyFileSync(join(this.bundled, name), join(sitePackages, name));
    }
    report("Downloading and installing the packages that it needs");
    const pip = [environment.python, "-I", "-m", "pip", "--no-input", "--disable-pip-version-check"];
    await this.#step(
      "pip could not install the packages.",
      [...pip, "install", "--no-user", "--constraint", this.#constraints(), this.#wheel()],
      signal,
    );
    await this.#step(
      "The server was installed, but does not run.",
      [environment.python, "-I", "-m", "hostler", "--version"],
      signal,
    );
    environment.markComplete();
    return environment;
  }

  async #step(failure: string, argv: string[], signal: AbortSignal): Promise<void> {
    try {
      await run(argv, signal, this.log);
    } catch (error) {
      throw new Error(explain(failure, messageOf(error).split(/\r?\n/)));
    }
  }

  async #remove(environment: Environment): Promise<void> {
    await environment.remove().catch((error: unknown) => this.log(`Left for later: ${messageOf(error)}\n`));
  }

  #all(): Environment[] {
    return namesIn(this.folder).map((name) => new Environment(join(this.folder, name)));
  }

  #ofThisRelease(): Environment[] {
    return this.#all().filter((each) => each.folder.startsWith(this.#prefix()));
  }

  /** A release is known by its content, since a build from source keeps its version number. */
  #prefix(): string {
    this.#release ??= createHash("sha256")
      .update(readFileSync(this.#wheel()))
      .update(readFileSync(this.#constraints()))
      .digest("hex")
      .slice(0, 8);
    return join(this.folder, `${this.#release}-`);
  }

  #wheel(): string {
    const name = namesIn(this.bundled).find((each) => each.endsWith(".whl"));
    if (!name) throw new Error("This build of the extension carries no server. Build it with `make vsix`.");
    return join(this.bundled, name);
  }

  #constraints(): string {
    return join(this.bundled, "constraints.txt");
  }
}

function isBeingInstalled(environment: Environment): boolean {
  return !environment.isComplete && environment.isInUse() && environment.ageMs < LONGEST_INSTALL_MS;
}

/** A sentence, then the lines of the output that matter. pip's last lines blame a conflict when it is offline. */
function explain(failure: string, output: string[]): string {
  const retry = output.findLast((line) => line.includes("after connection broken"));
  if (retry) return `pip cannot reach its package index. Check the network, and any proxy in pip's settings.\n${retry}`;
  return [failure, ...output.slice(-SHOWN_LINES)].join("\n");
}
