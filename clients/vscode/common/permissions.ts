/** Modes and rules in words. */
import type * as p from "hostler-client/protocol";

interface ModeLook {
  label: string;
  icon: string;
  description?: string;
}

const CLI_SETTINGS = { label: "CLI Settings", icon: "gear", description: "The provider's own settings decide" };
const MODES: Partial<Record<string, ModeLook>> = {
  read_only: { label: "Read Only", icon: "eye", description: "Reads and searches. Edits and commands are refused" },
  ask: { label: "Ask", icon: "shield", description: "Asks before each edit and command" },
  edit: { label: "Edit", icon: "edit", description: "Edits the workspace, and asks before commands" },
  full: { label: "Full Access", icon: "unlock", description: "Edits and runs anything without asking" },
} satisfies Record<p.Mode, ModeLook>;

export function lookOfMode(mode?: p.Mode): ModeLook {
  return mode ? (MODES[mode] ?? { label: mode, icon: "shield" }) : CLI_SETTINGS;
}

/** `undefined` stands for the CLI's own settings, which only an agent with no mode can go back to. */
export function modesOnOffer({ modes, default_mode }: p.SessionStatusResult): (p.Mode | undefined)[] {
  return default_mode ? modes : [undefined, ...modes];
}

/** What a rule covers: words, and the text in it that is meant to the letter. */
export function partsOfRule(rule: p.Rule): [words: string, literal?: string] {
  switch (rule.type) {
    case "command":
      return ["commands that begin with", rule.prefix];
    case "read":
      return ["reading", rule.path];
    case "edit":
      return ["edits to", rule.path];
    case "web":
      return ["web searches and fetches"];
    case "tool":
      if (rule.name) return ["the tool", rule.server ? `${rule.server}: ${rule.name}` : rule.name];
      return rule.server ? ["every tool of", rule.server] : ["every tool"];
    default:
      return ["the rule", JSON.stringify(rule)];
  }
}
