import type { Attachment, Draft } from "./chat";

export function isSame(a: Attachment, b: Attachment): boolean {
  if (a.type === "image") return b.type === "image" && a.data === b.data;
  return b.type === "file" && isSamePlace(a, b) && a.text === b.text;
}

/** The same lines of the same file, whatever they held at the time. */
export function isSamePlace(a: Attachment, b: Attachment): boolean {
  if (a.type !== "file" || b.type !== "file") return false;
  return a.uri === b.uri && a.path === b.path && JSON.stringify(a.range) === JSON.stringify(b.range);
}

export function joined(...drafts: Draft[]): Draft {
  const all = drafts.flatMap(({ attachments }) => attachments);
  return {
    text: drafts.flatMap(({ text }) => text || []).join("\n"),
    attachments: all.filter((each, index) => all.findIndex((other) => isSame(other, each)) === index),
  };
}
