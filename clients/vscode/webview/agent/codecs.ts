/** How a value is typed as text. Text that is no such value is passed on as it is, for the server to refuse. */
import { isObject } from "../../common/objects";
import type { Schema } from "./schema";

export interface Codec {
  show(value: unknown): string;
  read(text: string): unknown;
}

/** One line is often pasted with its line break, which would spoil a name or a path. */
const STRING: Codec = { show: String, read: (text) => /^(.*)\n+$/.exec(text)?.[1] ?? text };

const NUMBER: Codec = { show: String, read: (text) => (Number.isFinite(Number(text)) ? Number(text) : text) };

/** For a value whose schema allows anything. */
const ANY: Codec = {
  show: (value) => (typeof value === "string" && parsed(value) === value ? value : JSON.stringify(value, null, 2)),
  read: parsed,
};

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export function codecOf({ type }: Schema): Codec {
  if (type === "string") return STRING;
  return type === "integer" || type === "number" ? NUMBER : ANY;
}

/** The items of a list that was copied from a config file or the docs, such as `["opencode", "acp"]`. */
export function listIn(text: string): string[] | undefined {
  const list = parsed(text);
  return Array.isArray(list) && list.length > 0 && list.every((item) => typeof item === "string") ? list : undefined;
}

/** The pairs in lines such as `A=b` or `Accept: text/plain`. A line that begins no pair continues the value before it. */
export function pairsIn(text: string, separator: "=" | ":"): [name: string, value: string][] {
  const start = separator === "=" ? /^\s*(?:export )?([^\s=]+)\s*=(.*)$/ : /^\s*([^\s:]+):\s*(.*)$/;
  const pairs: [string, string][] = [];
  for (const line of text.split(/\r?\n/).filter((each) => each.trim())) {
    const [, name, value = ""] = start.exec(line) ?? [];
    const last = pairs.at(-1);
    if (name) pairs.push([name, value]);
    else if (last) last[1] += `\n${line}`;
    else return [];
  }
  return pairs;
}

export function entriesOf(value: unknown): [string, unknown][] {
  return Object.entries(isObject(value) ? value : {});
}
