import type * as p from "hostler-client/protocol";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import type { Attachment, Draft } from "../../../common/chat";
import { joined } from "../../../common/drafts";
import { IMAGE_TYPES } from "../../../common/format";
import { host, onPush } from "../host";

const MAX_IMAGE_BYTES = 20 * 1024 * 1024;

export const sent = new EventTarget();

/** The unsent message. The extension stores it together with any sent message that the server has not confirmed. */
export function useDraft(initial: Draft) {
  const [draft, setDraft] = useState(initial);
  const latest = useRef(initial);
  const [sending] = useState(() => new Set<Draft>());

  function change(part: Partial<Draft>): void {
    setDraft((latest.current = { ...latest.current, ...part }));
    const { text, attachments } = joined(...sending, latest.current);
    void host.saveDraft({ ...("text" in part && { text }), ...("attachments" in part && { attachments }) });
  }

  function attach(added: Attachment[]): void {
    change({ attachments: joined(latest.current, { text: "", attachments: added }).attachments });
  }

  /** Empties the box at once. The message comes back unless `deliver` says that it was taken. */
  async function submit(deliver: (message: Draft) => Promise<boolean>): Promise<void> {
    const message = latest.current;
    if (!message.text.trim() && message.attachments.length === 0) return;
    sending.add(message);
    setDraft((latest.current = { text: "", attachments: [] }));
    sent.dispatchEvent(new Event("sent"));
    let taken = false;
    try {
      taken = await deliver(message);
    } finally {
      sending.delete(message);
      change(taken ? latest.current : joined(message, latest.current));
    }
  }

  /** Takes the text of a command, which comes back if `run` fails. The attachments stay for the next message. */
  async function spendText(run: () => unknown): Promise<void> {
    const { text } = latest.current;
    change({ text: "" });
    sent.dispatchEvent(new Event("sent"));
    try {
      await run();
    } catch (error) {
      if (!latest.current.text) change({ text });
      throw error;
    }
  }

  async function attachImages(files: File[]): Promise<void> {
    for (const file of files) attach([await imageOf(file)]);
  }

  useLayoutEffect(() => onPush((push) => push.type === "add" && change(joined(latest.current, push.added))), []);
  return { ...draft, currentText: () => latest.current.text, change, attach, attachImages, submit, spendText };
}

export type DraftBox = ReturnType<typeof useDraft>;

async function imageOf(file: File): Promise<p.ImageInput> {
  if (!Object.values(IMAGE_TYPES).includes(file.type))
    throw new Error(`${file.name} is no PNG, JPEG, GIF or WebP image. Attach a file with @.`);
  if (file.size > MAX_IMAGE_BYTES) throw new Error(`${file.name} is larger than 20 MiB.`);
  const url = await new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
  return { type: "image", media_type: file.type, data: url.slice(url.indexOf(",") + 1) };
}
