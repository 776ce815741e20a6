/** How a value is typed as text. Text that is no such value is passed on as it is, for the server to refuse. */
import { isObject } from "../../common/objects";
import type { Schema } from "./schema";

export interface Codec {
  show(value: unknown): string;
  read(text: string): unknown;
  /** Present for a control of several lines. */
  hint?: string;
}

const linesOf = (text: string) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

const STRING: Codec = { show: String, read: (text) => text };

const NUMBER: Codec = { show: String, read: (text) => (Number.isFinite(Number(text)) ? Number(text) : text) };

const LINES: Codec = {
  hint: "One on each line",
  show: (value) => (Array.isArray(value) ? value.join("\n") : String(value)),
  read: linesOf,
};

const PAIRS: Codec = {
  hint: "NAME=value, one on each line",
  show: (value) =>
    Object.entries(isObject(value) ? value : {})
      .map((pair) => pair.join("="))
      .join("\n"),
  read: (text) =>
    Object.fromEntries(
      linesOf(text).map((line) => [line.split("=", 1)[0]?.trim() ?? "", /=(.*)/.exec(line)?.[1] ?? false]),
    ),
};

const ANY: Codec = {
  hint: "JSON",
  show: (value) => JSON.stringify(value, null, 2),
  read(text): unknown {
    try {
      return JSON.parse(text);
    } catch {
      return text;
    }
  },
};

export function codecOf({ type, items, additionalProperties: values }: Schema): Codec {
  if (type === "string") return STRING;
  if (type === "integer" || type === "number") return NUMBER;
  if (type === "array" && items?.type === "string") return LINES;
  return type === "object" && typeof values === "object" && values.type === "string" ? PAIRS : ANY;
}
