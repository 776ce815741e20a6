// Written by `make generate` from schema/. Do not edit.
// A later server may send fields, union members and enum values that are not listed here.

export const PROTOCOL_VERSION = 1;

export const LIMITS = {
  max_message_bytes: 67108864,
  max_nesting: 100,
  max_queued_turns: 100,
  max_tool_output_bytes: 65536,
} as const;

export const ERROR_CODES = {
  parse_error: -32700,
  invalid_request: -32600,
  method_not_found: -32601,
  invalid_params: -32602,
  internal_error: -32603,
  cancelled: -32800,
  overloaded: -32001,
  not_initialized: -32002,
  already_initialized: -32003,
  invalid_config: -32004,
  unknown_provider: -32005,
  provider_not_installed: -32006,
  not_found: -32007,
  already_resolved: -32008,
  conflict: -32009,
  unsupported: -32010,
  too_large: -32011,
  storage: -32012,
  unknown_command: -32013,
} as const;

/** Any agent that speaks version 1 of the Agent Client Protocol on stdio. */
export interface AcpConfig {
  type: "acp";
  /** The program and its arguments, one item each, such as `opencode` and `acp`. No shell reads it. */
  command?: string[];
  /** The id of one of the agent's session modes, such as "plan". Default: its own, unless a model approves in that. */
  mode?: string;
  /** Under isolation: the variable from which the agent reads its API key. It gets a placeholder there. */
  api_key_env?: string;
  /** Under isolation: the variable from which the agent reads its API's URL. It gets the gateway's there. */
  base_url_env?: string;
  /** A turn fails when the agent says nothing for this long while no tool or approval is open. Default: no limit. */
  silence_seconds?: number;
}

export interface Agent {
  agent_id: string;
  config: AgentConfig;
  /** Holds its `instructions.prepend.md` (the persona), `AGENTS.md`, `memory/` and `conversations/`. */
  folder: string;
  /** It is its workspace's own agent, which `session/spawn` runs when given that `workspace`. */
  is_folder_agent: boolean;
  /** It is a folder's own agent with no setting of one provider, so it moves when the default provider does. */
  follows_default: boolean;
}

export interface AgentChanged {
  agent_id: string;
  /** Absent when it was deleted. */
  agent?: Agent;
}

export interface AgentCloneParams {
  agent_id: string;
  /** A JSON Merge Patch for the copy's config. */
  patch?: Record<string, unknown>;
}

/** All that defines an agent. As returned by the server it always has `provider` and `provider_config`. */
export interface AgentConfig {
  provider?: string;
  /** Default: `HOSTLER_DEFAULT_MODEL_<PROVIDER>`, else the CLI's own. */
  model?: string;
  effort?: Effort;
  /** Extra arguments for the CLI, split by POSIX shell quoting with no expansion. */
  custom_args?: string;
  endpoint?: Endpoint;
  /** The provider's own options. Its `type` is the provider's name. */
  provider_config?: ProviderConfig;
  /** The absolute path of the folder that the agent works in. */
  workspace: string;
  name?: string;
  /** Agents of one class share the instructions and skills in `classes/<agent_class>/` under the home. */
  agent_class?: string;
  /** More folders that the agent may read, and whose instructions and skills it gets. */
  include_directories?: string[];
  mcp_servers?: Record<string, McpServer>;
  /** Variables for the provider. They are stored as typed, so keep secrets out. */
  env?: Record<string, string>;
  /** Inherited variables that the provider must not see. */
  unset_env?: string[];
  /** The skills to offer. Default: all that the include roots hold. */
  skills?: string[];
  /** Whether what it learns lasts between sessions. Default: true, but false for a spawned config with no `name`. */
  memory?: boolean;
  isolation?: Isolation;
  /** Without it, each CLI follows its own settings and `provider_config`. */
  permissions?: Permissions;
  limits?: TurnLimits;
  worktree?: WorktreeConfig;
  /** Tried in order when a turn fails with `rate_limit`, `overloaded` or `auth`. */
  fallbacks?: ProviderChoice[];
}

export interface AgentDeleteParams {
  agent_id: string;
  /** Delete it even if a worktree of its sessions holds work that is not applied. */
  discard?: boolean;
}

export interface AgentFindParams {
  /** An id, a name in any letter case, or the start of an id. */
  name?: string;
  /** In place of `name`: the folder whose own agent is wanted. */
  workspace?: string;
}

export interface AgentListResult {
  agents: Agent[];
}

export interface AgentParams {
  agent_id: string;
}

export interface AgentResult {
  agent: Agent;
}

export type ApprovalKind = "command" | "edit" | "read" | "search" | "mcp" | "subagent" | "question" | "plan" | "other";

/** The provider waits for `approval/respond`. */
export interface ApprovalRequested {
  type: "approval_requested";
  approval_id: string;
  kind: ApprovalKind;
  title: string;
  item_id?: string;
  command?: string;
  /** The reason given, or the plan to approve, as Markdown. */
  detail?: string;
  changes?: FileChange[];
  questions?: Question[];
  /** The files or folders that it reads or changes. */
  paths?: string[];
  /** The MCP server that has the tool. */
  server?: string;
  /** The tool's name on that server, or else in the CLI. */
  tool?: string;
  input?: Record<string, unknown>;
  /** The `allow` rules that together would cover this request. Offer "always allow" only if there are some. */
  suggested_rules?: Rule[];
  /** The decisions to offer. A plan or a question has no `allow_session`. Absent in old journals. */
  decisions?: Decision[];
}

/** Exactly one follows each request. */
export interface ApprovalResolved {
  type: "approval_resolved";
  approval_id: string;
  decision: Resolution;
  message?: string;
  answers?: Record<string, string[]>;
  /** Where the request's `suggested_rules` were added. */
  add_rules?: RuleScope;
}

export interface ApprovalRespondParams {
  session_id: string;
  approval_id: string;
  /** `allow_session` also covers the same request later in this session. */
  decision: Decision;
  /** Why it is denied. It reaches the model where the CLI has a way. */
  message?: string;
  /** The chosen labels, or free text, by question id. */
  answers?: Record<string, string[]>;
  /** With `allow`: adds the request's `suggested_rules` to the permissions of the session or of its agent. */
  add_rules?: RuleScope;
}

/** The login that a provider would use. */
export interface Auth {
  logged_in: boolean;
  /** For a person: which key or account it is, never the key itself. */
  source: string;
}

/** The provider sees its workspace alone and holds no real key. Linux only. */
export interface BubblewrapIsolation {
  type: "bubblewrap";
  /** Gives it the network. Otherwise it reaches only the key gateway. */
  network?: boolean;
}

/** What a provider can do. The server acts on these and never on a provider's name. */
export interface Capabilities {
  /** Continues its own conversation in a new process. */
  resume: boolean;
  /** Copies a conversation itself, with no handoff. */
  native_fork: boolean;
  /** Lists and reads the conversations that its CLI keeps. */
  transcripts: boolean;
  /** Shortens a conversation itself. Otherwise hostler asks for a summary and begins a new one. */
  native_compact: boolean;
  /** Takes a message into a running turn. */
  steering: boolean;
  /** Runs its own slash commands. */
  slash_commands: boolean;
  /** Takes images in a prompt. */
  images: boolean;
  /** Streams the model's reasoning. */
  reasoning: boolean;
  /** Runs commands and edits files. */
  tools: boolean;
  /** Asks before it acts. */
  approvals: boolean;
  /** Puts questions with options to the user. */
  questions: boolean;
  /** Reports its plan. */
  plans: boolean;
  /** Reports tokens for each turn. */
  usage: boolean;
  /** Reports tokens after each call of the model, so it takes `limits.tokens`. */
  token_limit: boolean;
  /** Reports cost after each call of the model, so it takes `limits.cost_usd`. */
  cost_limit: boolean;
  /** Can be made to ask before each action, so it takes `permissions`. */
  permissions: boolean;
  /** Takes `mcp_servers`. */
  mcp: boolean;
  /** Takes `effort`. */
  effort: boolean;
  /** Takes `endpoint`. */
  endpoint: boolean;
  /** Opens a conversation in its own terminal UI. */
  terminal: boolean;
  /** Has a transcript that is replaced when it grows too large. */
  rotation: boolean;
  /** Is told of each finished exchange. */
  exchange_hook: boolean;
  /** Reads the include roots' files itself, so their text is not in the composed document. */
  owns_instructions: boolean;
  /** How instructions and the memory index reach the model: as its instructions, or ahead of the first prompt. */
  memory: MemoryRoute;
}

export type ChangeKind = "add" | "update" | "delete";

export interface ClaudeConfig {
  type: "claude";
  /** The CLI to run, as a path or a name on PATH. */
  executable?: string;
  /** When Claude asks. Default: `permissions.defaultMode` in your Claude settings, else `manual`. */
  permission_mode?: ClaudeConfigPermissionMode;
  /** The most model calls for one prompt. 0 is no limit. */
  max_turns?: number;
  /** The only built-in tools to offer. An empty list offers none. Skills need `Skill`. */
  tools?: string[];
  /** Permission rules for what runs unasked, such as `Bash(git *)`. */
  allowed_tools?: string[];
  /** Permission rules for what never runs. */
  disallowed_tools?: string[];
  /** Text that follows the agent's instructions. */
  append_system_prompt?: string;
  /** A JSON file of MCP servers, absolute or relative to the workspace. */
  mcp_config?: string;
  /** Load only `mcp_config` and the agent's `mcp_servers`. */
  strict_mcp_config?: boolean;
  /** Faster output at a higher price, on the models that have it. */
  fast_mode?: boolean;
}

export type ClaudeConfigPermissionMode = "manual" | "acceptEdits" | "plan" | "auto" | "dontAsk" | "bypassPermissions";

export interface ClientInfo {
  name: string;
  version?: string;
}

export interface ClientTool {
  name: string;
  description: string;
  /** A JSON Schema for an object. */
  input_schema: Record<string, unknown>;
  /**
   * The session can do without it. It is left out where the provider cannot take it, and a list of only such tools
   * does not replace one that has others.
   */
  optional?: boolean;
}

/** Options for Codex. */
export interface CodexConfig {
  type: "codex";
  /** The CLI to run, as a path or a name on PATH. */
  executable?: string;
  /** What commands may write. Default: your Codex config's, else `read-only`. Memory is always writable. */
  sandbox_mode?: CodexConfigSandboxMode;
  /** When Codex asks. Default: your Codex config's, else `on-request`. */
  approval_policy?: CodexConfigApprovalPolicy;
  /** Lays `$CODEX_HOME/<profile>.config.toml` over your Codex config. */
  profile?: string;
  /** Live web search. When false, Codex searches only OpenAI's cache. */
  search?: boolean;
  /** Fills an unset sandbox with `workspace-write` and an unset policy with `never`. It never lifts the sandbox. */
  full_auto?: boolean;
  /** When false, Codex refuses to start outside a git repository. */
  skip_git_repo_check?: boolean;
  /** Codex saves no transcript. After a restart the conversation goes on from a handoff. */
  ephemeral?: boolean;
  /** Threads that `/clear` has dropped. They are never resumed. */
  cleared_provider_sessions?: string[];
}

export type CodexConfigApprovalPolicy = "untrusted" | "on-request" | "never";

export type CodexConfigSandboxMode = "read-only" | "workspace-write" | "danger-full-access";

/** A command that begins with these words. */
export interface CommandRule {
  type: "command";
  prefix: string;
}

export type CommandSource = "hostler" | "skill" | "provider";

export interface ConfigExportParams {
  agent_ids?: string[];
}

export interface ConfigExportResult {
  /** A Wardian state array. */
  state: Record<string, unknown>[];
}

export interface ConfigImportParams {
  /** A Wardian state file. */
  path: string;
}

export interface ConfigImportResult {
  agents: Agent[];
  problems: Problem[];
}

export interface ConfigParams {
  config: AgentConfig;
}

export interface ConfigUpdateParams {
  agent_id: string;
  /** A JSON Merge Patch: null removes a field. */
  patch: Record<string, unknown>;
}

export interface ConfigValidateResult {
  problems: Problem[];
}

/** Something that the provider is not given. */
export interface ContextOmission {
  title: string;
  path?: string;
  reason: string;
}

export interface ContextPreviewResult {
  document: string;
  sources: ContextSource[];
  skills: ContextSkill[];
  omitted: ContextOmission[];
}

export interface ContextSkill {
  name: string;
  description: string;
  /** Its `SKILL.md`. */
  path: string;
}

/** One part of the composed document. */
export interface ContextSource {
  title: string;
  path?: string;
  bytes: number;
}

export type Decision = "allow" | "allow_session" | "deny";

/** Creating, changing or deleting files. */
export interface EditRule {
  type: "edit";
  /** A glob: absolute, under `~`, or relative to the workspace. */
  path: string;
}

export type Effort = "low" | "medium" | "high" | "xhigh" | "max";

/** Nothing. */
export type Empty = Record<string, never>;

/** An API that is compatible with the provider's own, such as a local Ollama. */
export interface Endpoint {
  base_url: string;
  /** The environment variable that holds the key. */
  api_key_env?: string;
  /** The name of a key that `hostler key set` put in the OS keyring. */
  api_key_name?: string;
}

/** The `data` of an error that is hostler's own. */
export interface ErrorData {
  type: ErrorType;
  /** With `invalid_config`. */
  problems?: Problem[];
  /** With `unknown_provider`. */
  registered?: string[];
  /** With a `conflict`: the files in the way of a revert or an apply, or those that are not applied. */
  paths?: string[];
  /** With `unknown_command`: the word, without its slash. */
  name?: string;
  /** With `unknown_command`: the commands that are spelt most like it, without their slashes. */
  suggestions?: string[];
  /** The agent that the message speaks of. */
  agent_id?: string;
  /** The session that the message speaks of. */
  session_id?: string;
}

export type ErrorType =
  | "not_initialized"
  | "already_initialized"
  | "invalid_config"
  | "unknown_provider"
  | "provider_not_installed"
  | "not_found"
  | "already_resolved"
  | "conflict"
  | "unsupported"
  | "too_large"
  | "overloaded"
  | "storage"
  | "unknown_command";

export type Event =
  | StatusChanged
  | ProviderStarted
  | UserMessage
  | SteerResolved
  | TurnStarted
  | MessageDelta
  | MessageCompleted
  | ReasoningDelta
  | ReasoningCompleted
  | ToolStarted
  | ToolOutput
  | ToolCompleted
  | LimitsUpdated
  | PlanUpdated
  | ApprovalRequested
  | ApprovalResolved
  | PermissionDecided
  | ToolRequested
  | ToolResolved
  | FileMade
  | Notice
  | ProviderEvent
  | TurnCompleted;

export interface EventsReadParams {
  session_id: string;
  /** The oldest events after this one. Without it: the newest before `before_seq`, or before the end. */
  after_seq?: number;
  before_seq?: number;
  /** Default 1,000. A page holds at most 10,000 events and, past its first event, 4 MiB. */
  limit?: number;
  /** False leaves out the deltas and `tool_output` of finished items. */
  deltas?: boolean;
}

export interface EventsReadResult {
  events: SessionEvent[];
  has_more: boolean;
}

export interface EventsSubscribeParams {
  session_id: string;
  /** Default: from now. */
  after_seq?: number;
}

export interface EventsSubscribeResult {
  last_seq: number;
}

export type FailureKind =
  | "auth"
  | "rate_limit"
  | "overloaded"
  | "context_window"
  | "max_turns"
  | "limit"
  | "invalid_output"
  | "provider_exited"
  | "protocol"
  | "other";

export interface FileChange {
  path: string;
  kind: ChangeKind;
  /** A unified diff, or one line that says why there is none. */
  diff: string;
  /** In `turn/diff`: git ignores the file or its source, so it may hold secrets and no method returns its text. */
  withheld?: boolean;
}

export interface FileInput {
  type: "file";
  /** Absolute, or relative to the workspace. */
  path: string;
  /** The whole of an unsaved buffer. Without it the file is read from disk. */
  text?: string;
  range?: LineRange;
}

/** A file made for the user, such as a generated image. `file/read` fetches it. */
export interface FileMade {
  type: "file";
  path: string;
}

export interface FileReadParams {
  session_id: string;
  /** A path that a `file` event announced. */
  path: string;
}

export interface FileReadResult {
  media_type: string;
  /** Base64. */
  data: string;
}

/** Gemini CLI's own options. */
export interface GeminiConfig {
  type: "gemini";
  /** The CLI to run, as a path or a name on PATH. */
  executable?: string;
  /** What runs unasked: nothing that writes (`default`), edits in the workspace, or everything. `plan` only reads. */
  approval_mode?: GeminiConfigApprovalMode;
  /** The same as `approval_mode` `yolo`, if that is unset. */
  yolo?: boolean;
  /** Policy files or folders, beside the user's own. */
  policy?: string[];
  /** Policy files or folders that outrank all others. */
  admin_policy?: string[];
  /** The only MCP servers to load. Their tools run unasked. Default: all servers, and their tools ask. */
  allowed_mcp_server_names?: string[];
  /** The only extensions to load. Default: all. */
  extensions?: string[];
  /** Hooks to start without, by name. Any other `BeforeTool` or `AfterTool` hook stops the start. */
  skipped_hooks?: string[];
  /** Gemini's own sandbox cannot carry ACP, so with this set the agent starts only under `isolation`. */
  sandbox?: boolean;
  /** Screen reader mode in Gemini's terminal UI. */
  screen_reader?: boolean;
  /** Kept for Wardian's files. hostler always uses ACP. */
  experimental_acp?: boolean;
  /** Kept for Wardian's files. It has no effect. */
  output_format?: GeminiConfigOutputFormat;
}

export type GeminiConfigApprovalMode = "default" | "auto_edit" | "yolo" | "plan";

export type GeminiConfigOutputFormat = "text" | "json" | "stream-json";

/** An MCP server that the provider reaches over HTTP. */
export interface HttpMcpServer {
  type: "http";
  url: string;
  headers?: Record<string, string>;
  /** How long one tool call may take. Default: the CLI's own limit. */
  timeout_seconds?: number;
}

export interface ImageInput {
  type: "image";
  media_type: string;
  /** Base64. */
  data: string;
}

export interface InitializeParams {
  client_info?: ClientInfo;
  /** Also send `agent/changed` and `session/changed`, for changes by any server on this home. */
  watch?: boolean;
}

export interface InitializeResult {
  server_info: ServerInfo;
  protocol_version: number;
  home: string;
  /** Names this connection in `tool_requested`. */
  client_id?: string;
  limits: Limits;
  methods: string[];
}

export type Input = TextInput | ImageInput | FileInput;

export type Isolation = NoIsolation | BubblewrapIsolation;

export interface Limits {
  max_message_bytes: number;
  max_nesting: number;
  max_queued_turns: number;
  max_tool_output_bytes: number;
}

/** How full the context and the account's quotas are. An absent field has not changed. */
export interface LimitsUpdated {
  type: "limits_updated";
  context_used?: number;
  context_window?: number;
  quotas?: Quota[];
}

/** Lines counted from 1, both ends included. */
export interface LineRange {
  start_line: number;
  end_line: number;
}

export type McpServer = StdioMcpServer | HttpMcpServer;

export type MemoryRoute = "none" | "instructions" | "prompt";

/** A whole message. Its deltas add up to this text. */
export interface MessageCompleted {
  type: "message_completed";
  item_id: string;
  text: string;
}

/** More of a message. */
export interface MessageDelta {
  type: "message_delta";
  item_id: string;
  text: string;
}

export interface MockConfig {
  type: "mock";
  /** `echo` (the default) repeats the prompt, `approval` asks once, `rate_limit` fails, `tour` shows most events. */
  scenario?: MockConfigScenario;
  /** The pause before each delta. */
  delay_ms?: number;
  /** With `echo`: calls these tools of the app in each turn, in order, and replies with their outputs. */
  tool_calls?: MockToolCall[];
  /** With `echo`: the reply. Give JSON text for a typed answer. */
  answer?: string;
}

export type MockConfigScenario = "echo" | "approval" | "rate_limit" | "tour";

export interface MockToolCall {
  name: string;
  input?: Record<string, unknown>;
}

export type Mode = "read_only" | "ask" | "edit" | "full";

export interface ModelInfo {
  id: string;
  name?: string;
  is_default?: boolean;
  efforts?: string[];
}

/** The provider runs as the user, with the user's files and login. */
export interface NoIsolation {
  type: "none";
}

/** Something that a turn did and a revert leaves as it is. */
export interface NotReverted {
  path?: string;
  /** A sentence for the user. */
  reason: string;
}

/** Something that the user should know. */
export interface Notice {
  type: "notice";
  /**
   * Among others: `retrying`, `context_lost`, `context_cleared`, `context_rotated`, `context_compacted`,
   * `context_omitted`, `provider_switched`, `provider_starting`, `provider_failed`, `mode_delayed`,
   * `setting_ignored`, `output_dropped`, `output_rejected`, `git_changed`, `git_disarmed`, `git_not_disarmed`,
   * `snapshot_skipped`, `transcript_skipped`, `turn_reverted`, `turn_reapplied`, `worktree_setup`,
   * `worktree_applied`.
   */
  code: string;
  message: string;
  /** A program's own words on the cause. Show it folded. */
  detail?: string;
  /** With `turn_reverted` and `turn_reapplied`: the turn whose changes were undone or applied again. */
  reverted_turn_id?: string;
  /** With the same two, if that leaves the turn reverted in part: the first 1,000 of its files that now are. */
  reverted_paths?: string[];
}

export interface OpenCodeConfig {
  type: "opencode";
  /** The CLI to run, as a path or a name on PATH. */
  executable?: string;
  /**
   * `serve` (default) keeps one runtime for the agent's sessions. `run` starts a process for each turn and cannot
   * ask for approvals.
   */
  transport?: OpenCodeConfigTransport;
  /** The OpenCode agent that answers, such as `build` or `plan`. */
  agent?: string;
  /** Approve whatever no rule denies. */
  auto?: boolean;
  /** The runtime's port on loopback. Default: any free one. */
  port?: number;
  /** The model that writes titles. */
  small_model?: string;
  /** The main model's context window, in tokens. */
  context_limit?: number;
  /** The main model's longest reply, in tokens. It needs `context_limit`. Default: a quarter of that, up to 32000. */
  output_limit?: number;
  /** What the main model can read. */
  input_modalities?: OpenCodeConfigInputModalities[];
}

export type OpenCodeConfigInputModalities = "text" | "image" | "audio" | "video" | "pdf";

export type OpenCodeConfigTransport = "serve" | "run";

/** `permissions` answered a request, so nobody was asked. */
export interface PermissionDecided {
  type: "permission_decided";
  decision: PermissionDecidedDecision;
  /** Absent if the CLI's own settings are in force. */
  mode?: Mode;
  /** The rule that decided. Absent if the mode did. */
  rule?: Rule;
  kind: ApprovalKind;
  title: string;
  item_id?: string;
  command?: string;
  paths?: string[];
}

export type PermissionDecidedDecision = "allow" | "deny";

/** Rules hold in every mode, and `deny` wins. */
export interface Permissions {
  /**
   * `read_only` lets reads and searches run and refuses the rest, `ask` asks about the rest, `edit` also lets
   * edits in the workspace run, and `full` lets everything run. Without a mode the CLI's own settings say what is
   * asked, `allow` answers what it covers, and there can be no `deny`.
   */
  mode?: Mode;
  allow?: Rule[];
  deny?: Rule[];
}

export interface PlanStep {
  text: string;
  status: StepStatus;
}

/** The whole of the current plan. */
export interface PlanUpdated {
  type: "plan_updated";
  steps: PlanStep[];
}

/** One thing that is wrong with an input. */
export interface Problem {
  /** A JSON Pointer into the input. */
  path: string;
  message: string;
}

/** Which provider runs, and how. */
export interface ProviderChoice {
  provider?: string;
  /** Default: `HOSTLER_DEFAULT_MODEL_<PROVIDER>`, else the CLI's own. */
  model?: string;
  effort?: Effort;
  /** Extra arguments for the CLI, split by POSIX shell quoting with no expansion. */
  custom_args?: string;
  endpoint?: Endpoint;
  /** The provider's own options. Its `type` is the provider's name. */
  provider_config?: ProviderConfig;
}

/** The options of a built-in provider. */
export type ProviderConfig = AcpConfig | ClaudeConfig | CodexConfig | GeminiConfig | MockConfig | OpenCodeConfig;

/** A frame that the adapter does not know. */
export interface ProviderEvent {
  type: "provider_event";
  provider: string;
  payload: Record<string, unknown>;
}

export interface ProviderInfo {
  name: string;
  title: string;
  installed: boolean;
  version?: string;
  tested_version?: string;
  /** Worth knowing, but no obstacle: an untested version, for one. */
  note?: string;
  auth?: Auth;
  /** Why it cannot run, and what to do. */
  problem?: string;
  install_command?: string[];
  login_command?: string[];
  capabilities: Capabilities;
  /** The JSON Schema of its `provider_config`, from which a form can be drawn. */
  config_schema: Record<string, unknown>;
}

export interface ProviderListParams {
  /** Look with this agent's environment and executable. */
  agent_id?: string;
}

export interface ProviderListResult {
  providers: ProviderInfo[];
}

export interface ProviderModelsParams {
  provider: string;
  /** Look with this agent's environment and executable. */
  agent_id?: string;
}

export interface ProviderModelsResult {
  models: ModelInfo[];
}

/** A conversation that a CLI keeps. */
export interface ProviderSession {
  provider_session_id: string;
  title?: string;
  workspace: string;
  updated_at: string;
  /** The session that has it, if one does. */
  session_id?: string;
}

export interface ProviderSessionsParams {
  provider: string;
  /** Only the conversations that were held in this folder. */
  workspace?: string;
  /** Look with this agent's environment and executable. */
  agent_id?: string;
  cursor?: string;
}

export interface ProviderSessionsResult {
  sessions: ProviderSession[];
  next_cursor?: string;
}

/** A provider is ready for prompts. */
export interface ProviderStarted {
  type: "provider_started";
  provider: string;
  model?: string;
  resumed: boolean;
  commands?: SlashCommand[];
  /** Those on offer, if the CLI names them as it starts. */
  models?: string[];
  /** Those that the model takes, if the CLI says. */
  efforts?: string[];
  /** Present where its config or handshake makes them differ from `provider/list`. */
  capabilities?: Capabilities;
}

export interface Question {
  id: string;
  text: string;
  header?: string;
  /** Suggestions. An answer may be any text. */
  options: QuestionOption[];
  multiple?: boolean;
}

export interface QuestionOption {
  label: string;
  description?: string;
}

export interface Quota {
  name: string;
  used_percent: number;
  resets_at?: string;
}

/** Reading or searching files. */
export interface ReadRule {
  type: "read";
  /** A glob: absolute, under `~`, or relative to the workspace. */
  path: string;
}

export interface ReadableFile {
  /** As it was given. */
  path: string;
  /** Relative to the folder that the session works in, with symlinks resolved. */
  name: string;
  /** It may hold secrets: it is a `.env` file, or git ignores it. Do not show its text. */
  withheld?: boolean;
}

/** A whole piece of reasoning. Its deltas add up to this text. */
export interface ReasoningCompleted {
  type: "reasoning_completed";
  item_id: string;
  text: string;
}

/** More of the model's reasoning. */
export interface ReasoningDelta {
  type: "reasoning_delta";
  item_id: string;
  text: string;
}

export type Resolution = "allow" | "allow_session" | "deny" | "cancelled";

export type Rule = CommandRule | ReadRule | EditRule | ToolRule | WebRule;

export type RuleScope = "session" | "agent";

export interface SearchMatch {
  session_id: string;
  /** The event that matches, or 0 for the title. */
  seq: number;
  snippet: string;
}

export interface ServerInfo {
  name: string;
  version: string;
}

export interface Session {
  session_id: string;
  agent_id: string;
  workspace: string;
  provider: string;
  model?: string;
  override?: ProviderChoice;
  parent_session_id?: string;
  /** Those in force: the session's own, over its agent's. So are `limits`. */
  permissions?: Permissions;
  limits?: TurnLimits;
  tools?: ClientTool[];
  /** The client that gave `tools` last, and so runs their calls. */
  tools_client_id?: string;
  detached?: boolean;
  /** The folder that it works in, if it has a checkout of its own. `workspace` is then where its work is applied. */
  worktree?: string;
  /** The total of its turns. */
  usage?: Usage;
  status: SessionStatus;
  last_seq: number;
  title?: string;
  created_at: string;
  updated_at: string;
  /** When a prompt last came or a turn last completed, or else when it was created. */
  used_at?: string;
}

export interface SessionApplyParams {
  session_id: string;
  /** Make a new branch of this name in the workspace's repository, and leave the workspace's files alone. */
  branch?: string;
}

export interface SessionApplyResult {
  paths: string[];
  /** What `turn/revert` takes to undo it. Absent with `branch`, and when there was nothing to apply. */
  turn_id?: string;
}

export interface SessionChanged {
  session_id: string;
  /** Absent when it was deleted. */
  session?: Session;
}

export interface SessionCheckParams {
  session_id: string;
  /** For `sh -c`, or on Windows for PowerShell. */
  command: string;
}

export interface SessionCheckResult {
  exit_code: number;
  /** Its stdout and stderr together. The middle of a long one is cut. */
  output: string;
}

export interface SessionCommand {
  /** Without the slash. */
  name: string;
  description?: string;
  source: CommandSource;
}

export interface SessionCommandsResult {
  /** Each runs when a prompt begins with it. Read them again after `provider_started`. */
  commands: SessionCommand[];
}

export interface SessionCompactParams {
  session_id: string;
  /** What the summary should keep. */
  instructions?: string;
}

export interface SessionDeleteParams {
  session_id: string;
  /** Delete it even if its worktree holds work that is not applied. */
  discard?: boolean;
  /** The `used_at` that you last read. If the session has been used since, or is in a turn, this is a `conflict`. */
  if_used_at?: string;
}

export interface SessionDiffResult {
  changes: FileChange[];
  added_lines: number;
  removed_lines: number;
  /** `session/delete` would refuse without `discard`. */
  unapplied: boolean;
}

/** An event in its session's journal. */
export interface SessionEvent {
  session_id: string;
  /** From 1, with no gaps. */
  seq: number;
  time: string;
  turn_id?: string;
  event: Event;
}

export interface SessionFileParams {
  session_id: string;
  /** A path from `session/diff`. */
  path: string;
}

export interface SessionForkParams {
  session_id: string;
  override?: ProviderChoice;
  /** Leave out this turn and all later ones. Files are not changed. */
  before_turn_id?: string;
  /** Work in a checkout of its own, which starts from the source's files as they stand. */
  worktree?: boolean;
}

export interface SessionLaunchResult {
  argv: string[];
  /** Additions to the environment. Never a key. */
  env: Record<string, string>;
  unset_env?: string[];
  cwd: string;
}

export interface SessionListParams {
  agent_id?: string;
  workspace?: string;
  /** Order by `used_at`. Default: by `created_at`. */
  by_last_use?: boolean;
  cursor?: string;
  /** Default 100; a page holds at most 1,000. */
  limit?: number;
}

export interface SessionListResult {
  sessions: Session[];
  next_cursor?: string;
}

export interface SessionParams {
  session_id: string;
}

export interface SessionPromptsParams {
  workspace: string;
}

export interface SessionPromptsResult {
  /** Newest first, each once, and at most 200. One that is very long or holds a known key is left out. */
  prompts: string[];
}

export interface SessionReadResult {
  session: Session;
  pending_approvals: ApprovalRequested[];
  pending_tool_calls?: ToolRequested[];
}

export interface SessionReadableParams {
  session_id: string;
  /** Absolute, or relative to the folder that the session works in. */
  paths: string[];
}

export interface SessionReadableResult {
  files: ReadableFile[];
}

export interface SessionRenameParams {
  session_id: string;
  /** Default: the start of the first prompt. */
  title?: string;
}

export interface SessionResult {
  session: Session;
}

export interface SessionResumeParams {
  session_id: string;
  /** Send the events after this one. Default: from now. */
  after_seq?: number;
}

export interface SessionSearchParams {
  /**
   * Plain words, all of which must occur. No character has a special meaning. Letter case, accents, and the quotes
   * and sentence marks around a word are ignored.
   */
  query: string;
  workspace?: string;
  agent_id?: string;
  cursor?: string;
}

export interface SessionSearchResult {
  matches: SearchMatch[];
  next_cursor?: string;
}

export interface SessionSpawnParams {
  model?: string;
  effort?: Effort;
  permissions?: Permissions;
  limits?: TurnLimits;
  tools?: ClientTool[];
  /** Runs in a worker process, which outlives its client and its server. */
  detached?: boolean;
  agent_id?: string;
  /** In place of `agent_id`: uses the agent that an earlier spawn made from an equal config, else creates one. */
  config?: AgentConfig;
  /** In place of `agent_id`: uses this folder's own agent, and creates it at the first spawn. */
  workspace?: string;
  override?: ProviderChoice;
  /**
   * Inherit this session's isolation and permissions. Unless `override` or `config` names a provider, inherit its
   * provider choice too.
   */
  parent_session_id?: string;
  /** Continue a conversation that was begun in the CLI itself. Its turns so far join the journal. */
  provider_session_id?: string;
  /** Work in a checkout of its own, which starts from the workspace as it stands. */
  worktree?: boolean;
}

export type SessionStatus = "starting" | "idle" | "running" | "waiting" | "stopped";

/**
 * As it holds for the next turn. Read it again after `session/changed`, `agent/changed`, `provider_started` and
 * `limits_updated`.
 */
export interface SessionStatusResult {
  provider: string;
  provider_title: string;
  /** One of the agent's `fallbacks` stands in for the session's own choice. */
  is_fallback: boolean;
  /** The chosen model, or else the one that the CLI last said is its default. */
  model?: string;
  /** Absent for the CLI's default. */
  effort?: Effort;
  /** Those on offer. Empty if the provider takes none. */
  efforts: Effort[];
  /** Absent if the CLI's own settings decide. */
  mode?: Mode;
  /** Those on offer, strictest first. Empty if the provider cannot be made to ask. */
  modes: Mode[];
  /** What the patch `{"permissions": {"mode": null}}` goes back to. Absent for the CLI's own settings. */
  default_mode?: Mode;
  context_used?: number;
  context_window?: number;
  quotas: Quota[];
  /** The total of the session's turns. */
  usage?: Usage;
}

export interface SessionSwitchParams {
  session_id: string;
  /**
   * Absent for the agent's own choice. With no `provider` it changes only the fields that it has, and null resets
   * one. With the present provider it also resets `model`. With another provider it replaces the whole override.
   */
  override?: ProviderChoice;
  /** With false the new provider is told nothing of earlier turns. */
  handoff?: boolean;
}

export interface SessionUpdateParams {
  session_id: string;
  /** A JSON Merge Patch of `model`, `effort`, `permissions`, `limits`, `tools` and `detached`, as in a spawn. */
  patch: Record<string, unknown>;
}

export interface Settings {
  /** For a config that names no provider. Absent until one is saved, and `claude` is used meanwhile. */
  default_provider?: string;
}

export interface SettingsUpdateParams {
  default_provider: string;
}

export interface SettingsUpdateResult {
  /** For a config that names no provider. Absent until one is saved, and `claude` is used meanwhile. */
  default_provider?: string;
  /** The agents that followed the old default, and are now on the new one. */
  moved_agent_ids: string[];
}

export interface SlashCommand {
  /** Without the slash. */
  name: string;
  description?: string;
  is_skill?: boolean;
}

/** `waiting` means on an approval; `stopped` means that no server runs the session. */
export interface StatusChanged {
  type: "status_changed";
  status: SessionStatus;
}

/** An MCP server that the provider starts. */
export interface StdioMcpServer {
  type: "stdio";
  command: string;
  args?: string[];
  env?: Record<string, string>;
  /** How long one tool call may take. Default: the CLI's own limit. */
  timeout_seconds?: number;
}

/** Exactly one follows each `user_message` that has `steer`, before its turn ends. */
export interface SteerResolved {
  type: "steer_resolved";
  /** Of that `user_message`. */
  seq: number;
  /** The model was given it. If not, hostler will not give it later, so offer to send it again. */
  delivered: boolean;
}

export type StepStatus = "pending" | "in_progress" | "completed";

export interface TextInput {
  type: "text";
  text: string;
}

/** Exactly one follows each `tool_started`. */
export interface ToolCompleted {
  type: "tool_completed";
  item_id: string;
  status: ToolStatus;
  output?: string;
  exit_code?: number;
  changes?: FileChange[];
}

export type ToolContent = TextInput | ImageInput;

export type ToolKind = "command" | "edit" | "read" | "search" | "mcp" | "subagent" | "other";

/** More output of a tool. From a command left in the background it has no `turn_id`. */
export interface ToolOutput {
  type: "tool_output";
  item_id: string;
  text: string;
}

/** The model calls one of the app's tools, and waits for `tool/respond`. */
export interface ToolRequested {
  type: "tool_requested";
  call_id: string;
  name: string;
  input: Record<string, unknown>;
  /** Only the client that got this id from `initialize` runs the call. */
  client_id: string;
}

/** Exactly one follows each `tool_requested`. */
export interface ToolResolved {
  type: "tool_resolved";
  call_id: string;
  output?: ToolContent[];
  error?: string;
}

export interface ToolRespondParams {
  session_id: string;
  call_id: string;
  output?: string | ToolContent[];
  /** In place of `output`: what went wrong. The model is told. */
  error?: string;
}

/** A tool of an MCP server, or another tool of the CLI. An absent field matches any. */
export interface ToolRule {
  type: "tool";
  server?: string;
  name?: string;
}

/** The agent calls a tool. */
export interface ToolStarted {
  type: "tool_started";
  item_id: string;
  kind: ToolKind;
  title: string;
  input?: Record<string, unknown>;
  /** The files or folders that it reads or changes. */
  paths?: string[];
  /** The MCP server that has the tool. */
  server?: string;
  /** The tool's name on that server, or else in the CLI. */
  tool?: string;
  /** The subagent call that this one runs under. */
  parent_item_id?: string;
  /** The tool did nothing before this time. Absent if the CLI does not say. */
  started_at?: string;
}

export type ToolStatus = "completed" | "failed" | "denied" | "interrupted";

/** Exactly one ends each accepted turn, and is its last event. */
export interface TurnCompleted {
  type: "turn_completed";
  status: TurnStatus;
  usage?: Usage;
  error?: TurnError;
  /** With `output_schema`: the answer, which hostler has validated. */
  output?: unknown;
  /** The first 1,000 files that it changed in the workspace. `turn/diff` has them all. */
  changed_paths?: string[];
}

export interface TurnDiffResult {
  /** The turn's own changes. */
  changes: FileChange[];
  /** Files that someone else changed while the turn ran. One that is also in `changes` cannot be reverted. */
  outside_paths: string[];
}

export interface TurnError {
  kind: FailureKind;
  message: string;
  /** A program's own words on the cause. Show it folded, like `stderr_tail`. */
  detail?: string;
  resets_at?: string;
  exit_code?: number;
  stderr_tail?: string;
}

export interface TurnFileParams {
  session_id: string;
  turn_id: string;
  /** A path from `turn/diff`. */
  path: string;
}

export interface TurnFileResult {
  /** Base64. Absent if the turn added the file. */
  before?: string;
  /** Base64. Absent if the turn deleted the file. */
  after?: string;
}

export interface TurnInterruptParams {
  session_id: string;
  /** Default: the running turn and all that are queued. */
  turn_id?: string;
}

/** Past one of these a turn fails with `limit`. Time spent waiting for a person does not count. */
export interface TurnLimits {
  seconds?: number;
  tool_calls?: number;
  /** Input and output together. */
  tokens?: number;
  cost_usd?: number;
}

export interface TurnParams {
  session_id: string;
  /** Default: the turn that `turn/revert` would take. */
  turn_id?: string;
}

export interface TurnRevertParams {
  session_id: string;
  /**
   * Default: for a revert, the newest turn that changed files and is not reverted. For a reapply, all that the
   * newest revert undid.
   */
  turn_id?: string;
  /** Also every turn after it, all or none. */
  later_turns?: boolean;
  /** Only these files, named as in `turn/diff`. */
  paths?: string[];
  /** Gives the same result or error, and changes nothing. */
  dry_run?: boolean;
}

export interface TurnRevertResult {
  /** The files that were put back. */
  paths: string[];
  /** The turns concerned, oldest first. */
  turn_ids: string[];
  /** Show these to the user. */
  not_reverted: NotReverted[];
}

export interface TurnStartParams {
  session_id: string;
  input: Input[];
  /** Refuse, with `unknown_command`, a prompt that begins with a `/word` that is not in `session/commands`. */
  check_command?: boolean;
  /** Sending it again returns the same turn, for as long as the session lasts. */
  idempotency_key?: string;
  /** A JSON Schema that the answer must fit. The answer is then `turn_completed.output`. */
  output_schema?: Record<string, unknown>;
}

export interface TurnStartResult {
  turn_id: string;
}

/** A turn with no `user_message` is work that the provider began by itself. */
export interface TurnStarted {
  type: "turn_started";
  provider: string;
  /** It was held in the CLI itself, and is over. Its events have the time of its prompt, and it cannot be undone. */
  imported?: boolean;
}

export type TurnStatus = "completed" | "interrupted" | "failed";

export interface TurnSteerParams {
  session_id: string;
  input: Input[];
  /** Refuse, with `unknown_command`, a prompt that begins with a `/word` that is not in `session/commands`. */
  check_command?: boolean;
}

export interface TurnSteerResult {
  turn_id: string;
  /** False if it was queued as a new turn. */
  steered: boolean;
  /** Of its `user_message`. */
  seq?: number;
}

/** What one turn cost. */
export interface Usage {
  /** Cached tokens included. */
  input_tokens: number;
  cached_input_tokens: number;
  /** Reasoning included. */
  output_tokens: number;
  cost_usd?: number;
}

export interface UsageReadParams {
  /** Only the turns that ended from this time on. */
  since?: string;
}

export interface UsageReadResult {
  totals: UsageTotal[];
}

export interface UsageTotal {
  /** As YYYY-MM-DD, in the server's time zone. */
  day: string;
  provider: string;
  workspace: string;
  turns: number;
  usage: Usage;
}

/** A prompt or a steer, journalled when it is accepted. */
export interface UserMessage {
  type: "user_message";
  input: Input[];
  output_schema?: Record<string, unknown>;
  /** It came by `turn/steer`, even if it was queued as a turn of its own. It waits until its `steer_resolved`. */
  steer?: boolean;
}

/** The CLI's own tools that search or fetch from the web. */
export interface WebRule {
  type: "web";
}

export interface WorkspaceSavedParams {
  /** Absolute. A folder stands for all that is in it, as after a rename or a deletion. */
  paths: string[];
}

/** How a new worktree is made ready. */
export interface WorktreeConfig {
  /** Patterns, as in `.gitignore`, of the ignored files to copy into it, such as `.env`. */
  copy_ignored?: string[];
  /** A command that `sh -c` runs in it before the first turn, such as `npm ci`. */
  setup?: string;
}

export interface MethodTable {
  "initialize": { params: InitializeParams; result: InitializeResult };
  "shutdown": { params: Empty; result: Empty };
  "provider/list": { params: ProviderListParams; result: ProviderListResult };
  "provider/models": { params: ProviderModelsParams; result: ProviderModelsResult };
  "provider/sessions": { params: ProviderSessionsParams; result: ProviderSessionsResult };
  "settings/read": { params: Empty; result: Settings };
  "settings/update": { params: SettingsUpdateParams; result: SettingsUpdateResult };
  "agent/create": { params: ConfigParams; result: AgentResult };
  "agent/list": { params: Empty; result: AgentListResult };
  "agent/find": { params: AgentFindParams; result: AgentResult };
  "agent/delete": { params: AgentDeleteParams; result: Empty };
  "agent/clone": { params: AgentCloneParams; result: AgentResult };
  "config/read": { params: AgentParams; result: AgentResult };
  "config/update": { params: ConfigUpdateParams; result: AgentResult };
  "config/validate": { params: ConfigParams; result: ConfigValidateResult };
  "config/import": { params: ConfigImportParams; result: ConfigImportResult };
  "config/export": { params: ConfigExportParams; result: ConfigExportResult };
  "context/preview": { params: AgentParams; result: ContextPreviewResult };
  "session/spawn": { params: SessionSpawnParams; result: SessionResult };
  "session/resume": { params: SessionResumeParams; result: SessionReadResult };
  "session/read": { params: SessionParams; result: SessionReadResult };
  "session/status": { params: SessionParams; result: SessionStatusResult };
  "session/commands": { params: SessionParams; result: SessionCommandsResult };
  "session/readable": { params: SessionReadableParams; result: SessionReadableResult };
  "session/rename": { params: SessionRenameParams; result: SessionResult };
  "session/update": { params: SessionUpdateParams; result: SessionResult };
  "session/list": { params: SessionListParams; result: SessionListResult };
  "session/search": { params: SessionSearchParams; result: SessionSearchResult };
  "session/prompts": { params: SessionPromptsParams; result: SessionPromptsResult };
  "session/compact": { params: SessionCompactParams; result: TurnStartResult };
  "session/switch": { params: SessionSwitchParams; result: SessionResult };
  "session/fork": { params: SessionForkParams; result: SessionResult };
  "session/stop": { params: SessionParams; result: Empty };
  "session/delete": { params: SessionDeleteParams; result: Empty };
  "session/launch": { params: SessionParams; result: SessionLaunchResult };
  "session/diff": { params: SessionParams; result: SessionDiffResult };
  "session/file": { params: SessionFileParams; result: TurnFileResult };
  "session/check": { params: SessionCheckParams; result: SessionCheckResult };
  "session/apply": { params: SessionApplyParams; result: SessionApplyResult };
  "usage/read": { params: UsageReadParams; result: UsageReadResult };
  "turn/start": { params: TurnStartParams; result: TurnStartResult };
  "turn/steer": { params: TurnSteerParams; result: TurnSteerResult };
  "turn/interrupt": { params: TurnInterruptParams; result: Empty };
  "turn/diff": { params: TurnParams; result: TurnDiffResult };
  "turn/file": { params: TurnFileParams; result: TurnFileResult };
  "turn/revert": { params: TurnRevertParams; result: TurnRevertResult };
  "turn/reapply": { params: TurnRevertParams; result: TurnRevertResult };
  "workspace/saved": { params: WorkspaceSavedParams; result: Empty };
  "approval/respond": { params: ApprovalRespondParams; result: Empty };
  "tool/respond": { params: ToolRespondParams; result: Empty };
  "events/subscribe": { params: EventsSubscribeParams; result: EventsSubscribeResult };
  "events/unsubscribe": { params: SessionParams; result: Empty };
  "events/read": { params: EventsReadParams; result: EventsReadResult };
  "file/read": { params: FileReadParams; result: FileReadResult };
}

export interface NotificationTable {
  "session/event": SessionEvent;
  "agent/changed": AgentChanged;
  "session/changed": SessionChanged;
}
