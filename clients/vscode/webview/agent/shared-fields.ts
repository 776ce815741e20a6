/** The fields that every agent has. A provider's own come from its `config_schema`. */
import type * as p from "hostler-client/protocol";

import { EFFORTS } from "../../common/providers";
import type { Schema } from "./schema";

const text = (title: string, description?: string): Schema => ({ type: "string", title, description });
const line = (title: string, description?: string): Schema => ({ ...text(title, description), "x-one-line": true });
const list = (title: string, description?: string): Schema => ({
  type: "array",
  items: { type: "string" },
  title,
  description,
  "x-empty-is-default": true,
});
const pairs = (title: string, separator: "=" | ":", description?: string): Schema => ({
  type: "object",
  additionalProperties: { type: "string" },
  title,
  description,
  "x-separator": separator,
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

const example = (title: string, value: string): Schema => ({ ...line(title), examples: [value] });

const RULE: Schema = {
  title: "Kind",
  oneOf: [
    variant("command", "Run a command", { prefix: example("First words", "Its first words, such as npm test") }),
    variant("read", "Read files", { path: example("Path", "A path or glob, such as **/.env") }),
    variant("edit", "Edit files", { path: example("Path", "A path or glob, such as docs/*.md") }),
    variant("tool", "Use a tool", { server: example("Server", "Any MCP server"), name: example("Tool", "Any tool") }),
    variant("web", "Use the web"),
  ],
};

export const RULES = {
  allow: { type: "array", items: RULE, title: "Allow", description: "What runs without asking." },
  deny: {
    type: "array",
    items: RULE,
    title: "Deny",
    description: "What is refused in every mode. It wins over Allow.",
  },
} satisfies Record<Exclude<keyof p.Permissions, "mode">, Schema>;

export const FIELDS = {
  name: line("Name"),
  workspace: line("Workspace", "The absolute path of the folder that the agent works in."),
  provider: line("Provider"),
  model: line("Model"),
  effort: { enum: EFFORTS, title: "Effort" },
  custom_args: text("Extra arguments", "For the provider's CLI. Quoted as in a POSIX shell, with no expansion."),
  endpoint: {
    type: "object",
    title: "Endpoint",
    description: "An API that is compatible with the provider's own, such as a local Ollama.",
    properties: {
      base_url: line("Base URL"),
      api_key_env: line("Key variable", "The environment variable that holds the key."),
      api_key_name: line("Key name", "Or the name of a key that `hostler key set` put in the keyring."),
    } satisfies Record<keyof p.Endpoint, Schema>,
  },
  provider_config: { title: "Provider options" },
  agent_class: line("Class", "Agents of one class share instructions and skills."),
  include_directories: list("More folders", "The agent may read them, and gets their instructions and skills."),
  skills: { ...list("Skills", "By default it has all that it can find."), "x-empty-is-default": false },
  memory: {
    type: "boolean",
    title: "Memory",
    description: "Whether what the agent learns in one session is given to its later ones.",
    default: true,
  },
  mcp_servers: {
    type: "object",
    title: "MCP servers",
    description: "For a secret write `${NAME}`, which is read from the environment at each start.",
    additionalProperties: {
      title: "Transport",
      oneOf: [
        variant("stdio", "A command", {
          command: line("Command"),
          args: { ...list("Arguments"), "x-arguments": true },
          env: pairs("Variables", "="),
          timeout_seconds: TIMEOUT,
        }),
        variant("http", "HTTP", { url: line("URL"), headers: pairs("Headers", ":"), timeout_seconds: TIMEOUT }),
      ],
    },
  },
  env: pairs("Variables", "=", "They are stored as typed, so keep secrets out."),
  unset_env: list("Hidden variables", "Inherited variables that the provider must not see."),
  permissions: { title: "Permissions" },
  limits: {
    type: "object",
    title: "Limits of a turn",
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
      copy_ignored: list("Ignored files to copy", "Patterns as in `.gitignore`, such as `.env`."),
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
