import type * as p from "hostler-client/protocol";

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const TERMINAL_CODES = /\x1b\[[0-9;?]*[A-Za-z]/g;
/** Control codes but tab and line ends, and the marks that reorder text. */
const HIDDEN = /\r(?!\n|$)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

export function tokens(count: number): string {
  return COMPACT.format(count).replace("K", "k");
}

export function dollars(amount: number): string {
  if (amount > 0 && amount < 0.001) return "<$0.001";
  return `$${amount.toFixed(amount < 0.1 ? 3 : 2)}`;
}

export function withoutTerminalCodes(output: string): string {
  return output.replace(TERMINAL_CODES, "").trimEnd();
}

/** Spells hidden characters out, since they could disguise a command or an edit that the user is about to allow. */
export function visible(text: string): string {
  return text.replace(HIDDEN, (hidden) => `\\u${hidden.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function duration(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
}

export function moment(time: string): string {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, { timeStyle: "short", dateStyle: today ? undefined : "medium" });
}

export function contextFill({ context_used: used, context_window: size }: p.SessionStatusResult): string | undefined {
  if (used === undefined) return undefined;
  return size ? `${tokens(used)} of ${tokens(size)} tokens` : `${tokens(used)} tokens`;
}

export function quotaUse({ name, used_percent, resets_at }: p.Quota): string {
  const reset = resets_at ? `, resets at ${moment(resets_at)}` : "";
  return `${name.replaceAll("_", " ")}: ${Math.round(used_percent)}% used${reset}`;
}

export function sessionUse({ input_tokens, cached_input_tokens, output_tokens, cost_usd }: p.Usage): string {
  const used = `${tokens(input_tokens)} tokens in (${tokens(cached_input_tokens)} cached), ${tokens(output_tokens)} out`;
  return cost_usd ? `${used}, ${dollars(cost_usd)}` : used;
}

let workspacePrefix: string | undefined;

export function setWorkspace(workspace: string): void {
  workspacePrefix = workspace.length > 1 ? `${workspace}/` : undefined;
}

/** Drops the workspace from the paths in a title. A command is never passed through this. */
export function shortened(text: string): string {
  const prefix = workspacePrefix;
  if (!prefix) return text;
  return ` ${text}`.replaceAll(` ${prefix}`, " ").slice(1);
}
