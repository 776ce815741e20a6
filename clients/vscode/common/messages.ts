const SUMMARY_CHARS = 300;

/** A message's first line is for people. What follows, such as a program's stderr, is shown only on request. */
export function splitMessage(text: string): { summary: string; details?: string } {
  const [first = "", ...rest] = text.trim().split(/\r?\n/);
  if (first.length <= SUMMARY_CHARS) return { summary: first, details: rest.join("\n").trim() || undefined };
  return { summary: `${first.slice(0, SUMMARY_CHARS).replace(/\s+\S*$/, "")}…`, details: text };
}
