import { capitalized } from "./format";

const SUMMARY_CHARS = 300;

/** A message's first line is for people. What follows, such as a program's stderr, is shown only on request. */
export function splitMessage(text: string): { summary: string; details?: string } {
  const [first = "", ...rest] = text.trim().split(/\r?\n/);
  if (first.length <= SUMMARY_CHARS) return { summary: first, details: rest.join("\n").trim() || undefined };
  return { summary: `${first.slice(0, SUMMARY_CHARS).replace(/\s+\S*$/, "")}…`, details: text };
}

/** The server names a provider's option as a config file does. Here it has the label that the form gives it. */
export function withLabels(message: string): string {
  return message.replace(/\bprovider_config\.(\w+)/g, (_, key: string) => `“${capitalized(key.replaceAll("_", " "))}”`);
}
