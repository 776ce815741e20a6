import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import type { Draft } from "../../common/chat";
import { isSame } from "../../common/drafts";

/** Stores unsent messages. Text and attachments are separate files, so that typing rewrites no image. */
export class Drafts {
  constructor(private readonly folder: string) {}

  read(sessionId: string): Draft {
    return { text: this.#read(sessionId, "text") ?? "", attachments: this.#read(sessionId, "attachments") ?? [] };
  }

  save(sessionId: string, draft: Partial<Draft>): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    for (const [part, value] of Object.entries(draft)) {
      const path = this.#path(sessionId, part);
      if (value.length === 0) {
        rmSync(path, { force: true });
      } else {
        writeFileSync(`${path}.new`, JSON.stringify(value));
        renameSync(`${path}.new`, path);
      }
    }
  }

  /** Takes a sent message out of the draft. Its page may be gone by the time that the server confirms it. */
  removeSent(sessionId: string, sent: Draft): void {
    const { text, attachments } = this.read(sessionId);
    const isFirst = text === sent.text || text.startsWith(`${sent.text}\n`);
    this.save(sessionId, {
      text: isFirst ? text.slice(sent.text.length + 1) : text,
      attachments: attachments.filter((kept) => !sent.attachments.some((each) => isSame(each, kept))),
    });
  }

  #read<Part extends keyof Draft>(sessionId: string, part: Part): Draft[Part] | undefined {
    try {
      return JSON.parse(readFileSync(this.#path(sessionId, part), "utf8")) as Draft[Part];
    } catch {
      return undefined;
    }
  }

  #path(sessionId: string, part: string): string {
    return join(this.folder, `${encodeURIComponent(sessionId)}.${part}.json`);
  }
}
