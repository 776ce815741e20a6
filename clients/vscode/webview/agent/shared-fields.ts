/** The fields that every agent has. A provider's own come from its `config_schema`. */
import type * as p from "hostler-client/protocol";

import { EFFORTS } from "../../common/providers";
import type { Schema } from "./schema";

const text = (title: string, description?: string): Schema => ({ type: "string", title, description });
const lines = (title: string, description?: string): Schema => ({
  type: "array",
  items: { type: "string" },
  title,
  description,
});
const pairs = (title: string, description?: string): Schema => ({
  type: "object",
  additionalProperties: { type: "string" },
  title,
  description,
});
const variant = (tag: string, title: string, properties: Record<string, Schema> = {}): Schema => ({
  type: "object",
  title,
  properties: { type: { const: tag }, ...properties },
});
const TIMEOUT: Schema = {
  type: "integer",
  title: "Timeout (seconds)",
  description: "How long one tool call may take. Default: the CLI's own limit.",
};

const rules = (title: string, description: string): Schema => ({
  type: "array",
  items: { type: "object" },
  title,
  description,
});

export const FIELDS = {
  name: text("Name"),
  workspace: text("Workspace", "The absolute path of the folder that the agent works in."),
  provider: text("Provider"),
  model: text("Model"),
  effort: { enum: EFFORTS, title: "Effort" },
  custom_args: text("Extra arguments", "For the provider's CLI. Quoted as in a POSIX shell, with no expansion."),
  endpoint: {
    type: "object",
    title: "Endpoint",
    description: "An API that is compatible with the provider's own, such as a local Ollama.",
    properties: {
      base_url: text("Base URL"),
      api_key_env: text("Key variable", "The environment variable that holds the key."),
      api_key_name: text("Key name", "Or the name of a key that `hostler key set` put in the keyring."),
    } satisfies Record<keyof p.Endpoint, Schema>,
  },
  provider_config: {},
  agent_class: text("Class", "Agents of one class share instructions and skills."),
  include_directories: lines("More folders", "The agent may read them, and gets their instructions and skills."),
  skills: lines("Skills", "Default: all that it can find."),
  memory: {
    type: "boolean",
    title: "Memory",
    description: "Whether what the agent learns in one session is given to its later ones.",
    default: true,
  },
  mcp_servers: {
    type: "object",
    title: "MCP servers",
    additionalProperties: {
      title: "Transport",
      oneOf: [
        variant("stdio", "A command", {
          command: text("Command"),
          args: lines("Arguments"),
          env: pairs("Variables"),
          timeout_seconds: TIMEOUT,
        }),
        variant("http", "HTTP", { url: text("URL"), headers: pairs("Headers"), timeout_seconds: TIMEOUT }),
      ],
    },
  },
  env: pairs("Variables", "They are stored as typed, so keep secrets out."),
  unset_env: lines("Hidden variables", "Inherited variables that the provider must not see."),
  permissions: {
    type: "object",
    title: "Permissions",
    description: "They hold on every provider. With no mode, each CLI follows its own settings.",
    properties: {
      mode: {
        enum: ["read_only", "ask", "edit", "full"] satisfies p.Mode[],
        title: "Mode",
        description:
          "`read_only` refuses all but reads, `ask` asks about the rest, `edit` also lets edits in the workspace run, and `full` lets everything run.",
      },
      allow: rules(
        "Allow",
        'Rules for what runs without asking, such as `[{"type": "command", "prefix": "npm test"}]`.',
      ),
      deny: rules("Deny", 'Rules for what is always refused, such as `[{"type": "read", "path": "**/.env"}]`.'),
    } satisfies Record<keyof p.Permissions, Schema>,
  },
  limits: {
    type: "object",
    title: "Limits",
    description: "A turn that goes past one of these fails.",
    properties: {
      seconds: { type: "number", title: "Seconds" },
      tool_calls: { type: "integer", title: "Tool calls" },
      tokens: { type: "integer", title: "Tokens" },
      cost_usd: { type: "number", title: "Cost (USD)" },
    } satisfies Record<keyof p.TurnLimits, Schema>,
  },
  worktree: {
    type: "object",
    title: "New worktrees",
    description: "How the checkout of a session in a worktree is made ready.",
    properties: {
      copy_ignored: lines("Ignored files to copy", "Patterns as in `.gitignore`, such as `.env`."),
      setup: text("Set-up command", "It runs in the worktree before the first turn, such as `npm ci`."),
    } satisfies Record<keyof p.WorktreeConfig, Schema>,
  },
  isolation: {
    title: "Isolation",
    description: "In the sandbox the provider sees its workspace alone and holds no real key. Linux only.",
    default: "None",
    oneOf: [
      variant("bubblewrap", "Bubblewrap sandbox", {
        network: {
          type: "boolean",
          title: "Network",
          description: "Without it, only the model's API can be reached.",
          default: false,
        },
      }),
    ],
  },
  fallbacks: {
    title: "Fallbacks",
    description: "Tried in order when a turn fails on a usage limit, an overloaded model or a login.",
  },
} satisfies Record<keyof p.AgentConfig, Schema>;
