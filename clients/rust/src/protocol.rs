//! The wire types. An `Unknown` variant holds, unchanged, what a later server or a plug-in sent.
// Written by `make generate` from schema/. Do not edit.
#![allow(clippy::large_enum_variant)]

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::open::{string_enum, tagged_union};

pub const PROTOCOL_VERSION: i64 = 1;

pub const MAX_MESSAGE_BYTES: usize = 67108864;
pub const MAX_NESTING: usize = 100;
pub const MAX_QUEUED_TURNS: usize = 100;
pub const MAX_TOOL_OUTPUT_BYTES: usize = 65536;

pub mod error_codes {
    pub const PARSE_ERROR: i64 = -32700;
    pub const INVALID_REQUEST: i64 = -32600;
    pub const METHOD_NOT_FOUND: i64 = -32601;
    pub const INVALID_PARAMS: i64 = -32602;
    pub const INTERNAL_ERROR: i64 = -32603;
    pub const CANCELLED: i64 = -32800;
    pub const OVERLOADED: i64 = -32001;
    pub const NOT_INITIALIZED: i64 = -32002;
    pub const ALREADY_INITIALIZED: i64 = -32003;
    pub const INVALID_CONFIG: i64 = -32004;
    pub const UNKNOWN_PROVIDER: i64 = -32005;
    pub const PROVIDER_NOT_INSTALLED: i64 = -32006;
    pub const NOT_FOUND: i64 = -32007;
    pub const ALREADY_RESOLVED: i64 = -32008;
    pub const CONFLICT: i64 = -32009;
    pub const UNSUPPORTED: i64 = -32010;
    pub const TOO_LARGE: i64 = -32011;
    pub const STORAGE: i64 = -32012;
    pub const UNKNOWN_COMMAND: i64 = -32013;
}

/// Any agent that speaks version 1 of the Agent Client Protocol on stdio.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "acp")]
pub struct AcpConfig {
    /// The program and its arguments, one item each, such as `opencode` and `acp`. No shell reads it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<Vec<String>>,
    /// The id of one of the agent's session modes, such as "plan". Default: its own, unless a model approves in that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<String>,
    /// Under isolation: the variable from which the agent reads its API key. It gets a placeholder there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_key_env: Option<String>,
    /// Under isolation: the variable from which the agent reads its API's URL. It gets the gateway's there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_url_env: Option<String>,
    /// A turn fails when the agent says nothing for this long while no tool or approval is open. Default: no limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub silence_seconds: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    pub agent_id: String,
    pub config: AgentConfig,
    /// Holds its `instructions.prepend.md` (the persona), `AGENTS.md`, `memory/` and `conversations/`.
    pub folder: String,
    /// It is its workspace's own agent, which `session/spawn` runs when given that `workspace`.
    pub is_folder_agent: bool,
    /// It is a folder's own agent with no setting of one provider, so it moves when the default provider does.
    pub follows_default: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentChanged {
    pub agent_id: String,
    /// Absent when it was deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<Agent>,
}

impl AgentChanged {
    pub fn new(agent_id: impl Into<String>) -> Self {
        Self {
            agent_id: agent_id.into(),
            agent: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentCloneParams {
    pub agent_id: String,
    /// A JSON Merge Patch for the copy's config.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<BTreeMap<String, Value>>,
}

impl AgentCloneParams {
    pub fn new(agent_id: impl Into<String>) -> Self {
        Self {
            agent_id: agent_id.into(),
            patch: None,
        }
    }
}

/// All that defines an agent. As returned by the server it always has `provider` and `provider_config`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentConfig {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    /// Default: `HOSTLER_DEFAULT_MODEL_<PROVIDER>`, else the CLI's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effort: Option<Effort>,
    /// Extra arguments for the CLI, split by POSIX shell quoting with no expansion.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub custom_args: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub endpoint: Option<Endpoint>,
    /// The provider's own options. Its `type` is the provider's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider_config: Option<ProviderConfig>,
    /// The absolute path of the folder that the agent works in.
    pub workspace: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Agents of one class share the instructions and skills in `classes/<agent_class>/` under the home.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_class: Option<String>,
    /// More folders that the agent may read, and whose instructions and skills it gets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub include_directories: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mcp_servers: Option<BTreeMap<String, McpServer>>,
    /// Variables for the provider. They are stored as typed, so keep secrets out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub env: Option<BTreeMap<String, String>>,
    /// Inherited variables that the provider must not see.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unset_env: Option<Vec<String>>,
    /// The skills to offer. Default: all that the include roots hold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skills: Option<Vec<String>>,
    /// Whether what it learns lasts between sessions. Default: true, but false for a spawned config with no `name`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub isolation: Option<Isolation>,
    /// Without it, each CLI follows its own settings and `provider_config`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permissions: Option<Permissions>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limits: Option<TurnLimits>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<WorktreeConfig>,
    /// Tried in order when a turn fails with `rate_limit`, `overloaded` or `auth`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallbacks: Option<Vec<ProviderChoice>>,
}

impl AgentConfig {
    pub fn new(workspace: impl Into<String>) -> Self {
        Self {
            provider: None,
            model: None,
            effort: None,
            custom_args: None,
            endpoint: None,
            provider_config: None,
            workspace: workspace.into(),
            name: None,
            agent_class: None,
            include_directories: None,
            mcp_servers: None,
            env: None,
            unset_env: None,
            skills: None,
            memory: None,
            isolation: None,
            permissions: None,
            limits: None,
            worktree: None,
            fallbacks: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentDeleteParams {
    pub agent_id: String,
    /// Delete it even if a worktree of its sessions holds work that is not applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub discard: Option<bool>,
}

impl AgentDeleteParams {
    pub fn new(agent_id: impl Into<String>) -> Self {
        Self {
            agent_id: agent_id.into(),
            discard: None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AgentFindParams {
    /// An id, a name in any letter case, or the start of an id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// In place of `name`: the folder whose own agent is wanted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workspace: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentListResult {
    pub agents: Vec<Agent>,
}

impl AgentListResult {
    pub fn new(agents: Vec<Agent>) -> Self {
        Self {
            agents,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentParams {
    pub agent_id: String,
}

impl AgentParams {
    pub fn new(agent_id: impl Into<String>) -> Self {
        Self {
            agent_id: agent_id.into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentResult {
    pub agent: Agent,
}

impl AgentResult {
    pub fn new(agent: Agent) -> Self {
        Self {
            agent,
        }
    }
}

string_enum! {
    ApprovalKind {
        Command = "command",
        Edit = "edit",
        Read = "read",
        Search = "search",
        Mcp = "mcp",
        Subagent = "subagent",
        Question = "question",
        Plan = "plan",
        Other = "other",
    }
}

/// The provider waits for `approval/respond`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "approval_requested")]
pub struct ApprovalRequested {
    pub approval_id: String,
    pub kind: ApprovalKind,
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The reason given, or the plan to approve, as Markdown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<FileChange>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub questions: Option<Vec<Question>>,
    /// The files or folders that it reads or changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paths: Option<Vec<String>>,
    /// The MCP server that has the tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    /// The tool's name on that server, or else in the CLI.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<BTreeMap<String, Value>>,
    /// The `allow` rules that together would cover this request. Offer "always allow" only if there are some.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggested_rules: Option<Vec<Rule>>,
    /// The decisions to offer. A plan or a question has no `allow_session`. Absent in old journals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decisions: Option<Vec<Decision>>,
}

impl ApprovalRequested {
    pub fn new(approval_id: impl Into<String>, kind: ApprovalKind, title: impl Into<String>) -> Self {
        Self {
            approval_id: approval_id.into(),
            kind,
            title: title.into(),
            item_id: None,
            command: None,
            detail: None,
            changes: None,
            questions: None,
            paths: None,
            server: None,
            tool: None,
            input: None,
            suggested_rules: None,
            decisions: None,
        }
    }
}

/// Exactly one follows each request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "approval_resolved")]
pub struct ApprovalResolved {
    pub approval_id: String,
    pub decision: Resolution,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answers: Option<BTreeMap<String, Vec<String>>>,
    /// Where the request's `suggested_rules` were added.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub add_rules: Option<RuleScope>,
}

impl ApprovalResolved {
    pub fn new(approval_id: impl Into<String>, decision: Resolution) -> Self {
        Self {
            approval_id: approval_id.into(),
            decision,
            message: None,
            answers: None,
            add_rules: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ApprovalRespondParams {
    pub session_id: String,
    pub approval_id: String,
    /// `allow_session` also covers the same request later in this session.
    pub decision: Decision,
    /// Why it is denied. It reaches the model where the CLI has a way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The chosen labels, or free text, by question id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answers: Option<BTreeMap<String, Vec<String>>>,
    /// With `allow`: adds the request's `suggested_rules` to the permissions of the session or of its agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub add_rules: Option<RuleScope>,
}

impl ApprovalRespondParams {
    pub fn new(session_id: impl Into<String>, approval_id: impl Into<String>, decision: Decision) -> Self {
        Self {
            session_id: session_id.into(),
            approval_id: approval_id.into(),
            decision,
            message: None,
            answers: None,
            add_rules: None,
        }
    }
}

/// The login that a provider would use.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Auth {
    pub logged_in: bool,
    /// For a person: which key or account it is, never the key itself.
    pub source: String,
}

impl Auth {
    pub fn new(logged_in: bool, source: impl Into<String>) -> Self {
        Self {
            logged_in,
            source: source.into(),
        }
    }
}

/// The provider sees its workspace alone and holds no real key. Linux only.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "bubblewrap")]
pub struct BubblewrapIsolation {
    /// Gives it the network. Otherwise it reaches only the key gateway.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network: Option<bool>,
}

/// What a provider can do. The server acts on these and never on a provider's name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Capabilities {
    /// Continues its own conversation in a new process.
    pub resume: bool,
    /// Copies a conversation itself, with no handoff.
    pub native_fork: bool,
    /// Lists and reads the conversations that its CLI keeps.
    pub transcripts: bool,
    /// Shortens a conversation itself. Otherwise hostler asks for a summary and begins a new one.
    pub native_compact: bool,
    /// Takes a message into a running turn.
    pub steering: bool,
    /// Runs its own slash commands.
    pub slash_commands: bool,
    /// Takes images in a prompt.
    pub images: bool,
    /// Streams the model's reasoning.
    pub reasoning: bool,
    /// Runs commands and edits files.
    pub tools: bool,
    /// Asks before it acts.
    pub approvals: bool,
    /// Puts questions with options to the user.
    pub questions: bool,
    /// Reports its plan.
    pub plans: bool,
    /// Reports tokens for each turn.
    pub usage: bool,
    /// Reports tokens after each call of the model, so it takes `limits.tokens`.
    pub token_limit: bool,
    /// Reports cost after each call of the model, so it takes `limits.cost_usd`.
    pub cost_limit: bool,
    /// Can be made to ask before each action, so it takes `permissions`.
    pub permissions: bool,
    /// Takes `mcp_servers`.
    pub mcp: bool,
    /// Takes `effort`.
    pub effort: bool,
    /// Takes `endpoint`.
    pub endpoint: bool,
    /// Opens a conversation in its own terminal UI.
    pub terminal: bool,
    /// Has a transcript that is replaced when it grows too large.
    pub rotation: bool,
    /// Is told of each finished exchange.
    pub exchange_hook: bool,
    /// Reads the include roots' files itself, so their text is not in the composed document.
    pub owns_instructions: bool,
    /// How instructions and the memory index reach the model: as its instructions, or ahead of the first prompt.
    pub memory: MemoryRoute,
}

string_enum! {
    ChangeKind {
        Add = "add",
        Update = "update",
        Delete = "delete",
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "claude")]
pub struct ClaudeConfig {
    /// The CLI to run, as a path or a name on PATH.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executable: Option<String>,
    /// When Claude asks. Default: `permissions.defaultMode` in your Claude settings, else `manual`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permission_mode: Option<ClaudeConfigPermissionMode>,
    /// The most model calls for one prompt. 0 is no limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_turns: Option<i64>,
    /// The only built-in tools to offer. An empty list offers none. Skills need `Skill`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<String>>,
    /// Permission rules for what runs unasked, such as `Bash(git *)`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allowed_tools: Option<Vec<String>>,
    /// Permission rules for what never runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disallowed_tools: Option<Vec<String>>,
    /// Text that follows the agent's instructions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub append_system_prompt: Option<String>,
    /// A JSON file of MCP servers, absolute or relative to the workspace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mcp_config: Option<String>,
    /// Load only `mcp_config` and the agent's `mcp_servers`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strict_mcp_config: Option<bool>,
    /// Faster output at a higher price, on the models that have it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fast_mode: Option<bool>,
}

string_enum! {
    ClaudeConfigPermissionMode {
        Manual = "manual",
        AcceptEdits = "acceptEdits",
        Plan = "plan",
        Auto = "auto",
        DontAsk = "dontAsk",
        BypassPermissions = "bypassPermissions",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClientInfo {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
}

impl ClientInfo {
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            version: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClientTool {
    pub name: String,
    pub description: String,
    /// A JSON Schema for an object.
    pub input_schema: BTreeMap<String, Value>,
    /// The session can do without it. It is left out where the provider cannot take it, and a list of only such tools
    /// does not replace one that has others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub optional: Option<bool>,
}

impl ClientTool {
    pub fn new(name: impl Into<String>, description: impl Into<String>, input_schema: BTreeMap<String, Value>) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            input_schema,
            optional: None,
        }
    }
}

/// Options for Codex.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "codex")]
pub struct CodexConfig {
    /// The CLI to run, as a path or a name on PATH.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executable: Option<String>,
    /// What commands may write. Default: your Codex config's, else `read-only`. Memory is always writable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sandbox_mode: Option<CodexConfigSandboxMode>,
    /// When Codex asks. Default: your Codex config's, else `on-request`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval_policy: Option<CodexConfigApprovalPolicy>,
    /// Lays `$CODEX_HOME/<profile>.config.toml` over your Codex config.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    /// Live web search. When false, Codex searches only OpenAI's cache.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<bool>,
    /// Fills an unset sandbox with `workspace-write` and an unset policy with `never`. It never lifts the sandbox.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub full_auto: Option<bool>,
    /// When false, Codex refuses to start outside a git repository.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip_git_repo_check: Option<bool>,
    /// Codex saves no transcript. After a restart the conversation goes on from a handoff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ephemeral: Option<bool>,
    /// Threads that `/clear` has dropped. They are never resumed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cleared_provider_sessions: Option<Vec<String>>,
}

string_enum! {
    CodexConfigApprovalPolicy {
        Untrusted = "untrusted",
        OnRequest = "on-request",
        Never = "never",
    }
}

string_enum! {
    CodexConfigSandboxMode {
        ReadOnly = "read-only",
        WorkspaceWrite = "workspace-write",
        DangerFullAccess = "danger-full-access",
    }
}

/// A command that begins with these words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "command")]
pub struct CommandRule {
    pub prefix: String,
}

impl CommandRule {
    pub fn new(prefix: impl Into<String>) -> Self {
        Self {
            prefix: prefix.into(),
        }
    }
}

string_enum! {
    CommandSource {
        Hostler = "hostler",
        Skill = "skill",
        Provider = "provider",
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ConfigExportParams {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_ids: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConfigExportResult {
    /// A Wardian state array.
    pub state: Vec<BTreeMap<String, Value>>,
}

impl ConfigExportResult {
    pub fn new(state: Vec<BTreeMap<String, Value>>) -> Self {
        Self {
            state,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConfigImportParams {
    /// A Wardian state file.
    pub path: String,
}

impl ConfigImportParams {
    pub fn new(path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConfigImportResult {
    pub agents: Vec<Agent>,
    pub problems: Vec<Problem>,
}

impl ConfigImportResult {
    pub fn new(agents: Vec<Agent>, problems: Vec<Problem>) -> Self {
        Self {
            agents,
            problems,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConfigParams {
    pub config: AgentConfig,
}

impl ConfigParams {
    pub fn new(config: AgentConfig) -> Self {
        Self {
            config,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConfigUpdateParams {
    pub agent_id: String,
    /// A JSON Merge Patch: null removes a field.
    pub patch: BTreeMap<String, Value>,
}

impl ConfigUpdateParams {
    pub fn new(agent_id: impl Into<String>, patch: BTreeMap<String, Value>) -> Self {
        Self {
            agent_id: agent_id.into(),
            patch,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConfigValidateResult {
    pub problems: Vec<Problem>,
}

impl ConfigValidateResult {
    pub fn new(problems: Vec<Problem>) -> Self {
        Self {
            problems,
        }
    }
}

/// Something that the provider is not given.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ContextOmission {
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    pub reason: String,
}

impl ContextOmission {
    pub fn new(title: impl Into<String>, reason: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            path: None,
            reason: reason.into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ContextPreviewResult {
    pub document: String,
    pub sources: Vec<ContextSource>,
    pub skills: Vec<ContextSkill>,
    pub omitted: Vec<ContextOmission>,
}

impl ContextPreviewResult {
    pub fn new(document: impl Into<String>, sources: Vec<ContextSource>, skills: Vec<ContextSkill>, omitted: Vec<ContextOmission>) -> Self {
        Self {
            document: document.into(),
            sources,
            skills,
            omitted,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ContextSkill {
    pub name: String,
    pub description: String,
    /// Its `SKILL.md`.
    pub path: String,
}

impl ContextSkill {
    pub fn new(name: impl Into<String>, description: impl Into<String>, path: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            path: path.into(),
        }
    }
}

/// One part of the composed document.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ContextSource {
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    pub bytes: i64,
}

impl ContextSource {
    pub fn new(title: impl Into<String>, bytes: i64) -> Self {
        Self {
            title: title.into(),
            path: None,
            bytes,
        }
    }
}

string_enum! {
    Decision {
        Allow = "allow",
        AllowSession = "allow_session",
        Deny = "deny",
    }
}

/// Creating, changing or deleting files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "edit")]
pub struct EditRule {
    /// A glob: absolute, under `~`, or relative to the workspace.
    pub path: String,
}

impl EditRule {
    pub fn new(path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
        }
    }
}

string_enum! {
    Effort {
        Low = "low",
        Medium = "medium",
        High = "high",
        Xhigh = "xhigh",
        Max = "max",
    }
}

/// Nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Empty {}

/// An API that is compatible with the provider's own, such as a local Ollama.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Endpoint {
    pub base_url: String,
    /// The environment variable that holds the key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_key_env: Option<String>,
    /// The name of a key that `hostler key set` put in the OS keyring.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_key_name: Option<String>,
}

impl Endpoint {
    pub fn new(base_url: impl Into<String>) -> Self {
        Self {
            base_url: base_url.into(),
            api_key_env: None,
            api_key_name: None,
        }
    }
}

/// The `data` of an error that is hostler's own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ErrorData {
    pub r#type: ErrorType,
    /// With `invalid_config`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problems: Option<Vec<Problem>>,
    /// With `unknown_provider`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registered: Option<Vec<String>>,
    /// With a `conflict`: the files in the way of a revert or an apply, or those that are not applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paths: Option<Vec<String>>,
    /// With `unknown_command`: the word, without its slash.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// With `unknown_command`: the commands that are spelt most like it, without their slashes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggestions: Option<Vec<String>>,
    /// The agent that the message speaks of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<String>,
    /// The session that the message speaks of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
}

impl ErrorData {
    pub fn new(r#type: ErrorType) -> Self {
        Self {
            r#type,
            problems: None,
            registered: None,
            paths: None,
            name: None,
            suggestions: None,
            agent_id: None,
            session_id: None,
        }
    }
}

string_enum! {
    ErrorType {
        NotInitialized = "not_initialized",
        AlreadyInitialized = "already_initialized",
        InvalidConfig = "invalid_config",
        UnknownProvider = "unknown_provider",
        ProviderNotInstalled = "provider_not_installed",
        NotFound = "not_found",
        AlreadyResolved = "already_resolved",
        Conflict = "conflict",
        Unsupported = "unsupported",
        TooLarge = "too_large",
        Overloaded = "overloaded",
        Storage = "storage",
        UnknownCommand = "unknown_command",
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "type")]
#[serde(remote = "Self")]
pub enum Event {
    #[serde(rename = "status_changed")]
    StatusChanged(StatusChanged),
    #[serde(rename = "provider_started")]
    ProviderStarted(ProviderStarted),
    #[serde(rename = "user_message")]
    UserMessage(UserMessage),
    #[serde(rename = "steer_resolved")]
    SteerResolved(SteerResolved),
    #[serde(rename = "turn_started")]
    TurnStarted(TurnStarted),
    #[serde(rename = "message_delta")]
    MessageDelta(MessageDelta),
    #[serde(rename = "message_completed")]
    MessageCompleted(MessageCompleted),
    #[serde(rename = "reasoning_delta")]
    ReasoningDelta(ReasoningDelta),
    #[serde(rename = "reasoning_completed")]
    ReasoningCompleted(ReasoningCompleted),
    #[serde(rename = "tool_started")]
    ToolStarted(ToolStarted),
    #[serde(rename = "tool_output")]
    ToolOutput(ToolOutput),
    #[serde(rename = "tool_completed")]
    ToolCompleted(ToolCompleted),
    #[serde(rename = "limits_updated")]
    LimitsUpdated(LimitsUpdated),
    #[serde(rename = "plan_updated")]
    PlanUpdated(PlanUpdated),
    #[serde(rename = "approval_requested")]
    ApprovalRequested(ApprovalRequested),
    #[serde(rename = "approval_resolved")]
    ApprovalResolved(ApprovalResolved),
    #[serde(rename = "permission_decided")]
    PermissionDecided(PermissionDecided),
    #[serde(rename = "tool_requested")]
    ToolRequested(ToolRequested),
    #[serde(rename = "tool_resolved")]
    ToolResolved(ToolResolved),
    #[serde(rename = "file")]
    File(FileMade),
    #[serde(rename = "notice")]
    Notice(Notice),
    #[serde(rename = "provider_event")]
    ProviderEvent(ProviderEvent),
    #[serde(rename = "turn_completed")]
    TurnCompleted(TurnCompleted),
    #[serde(skip)]
    Unknown(Value),
}

tagged_union! {
    Event {
        "status_changed" => StatusChanged(StatusChanged),
        "provider_started" => ProviderStarted(ProviderStarted),
        "user_message" => UserMessage(UserMessage),
        "steer_resolved" => SteerResolved(SteerResolved),
        "turn_started" => TurnStarted(TurnStarted),
        "message_delta" => MessageDelta(MessageDelta),
        "message_completed" => MessageCompleted(MessageCompleted),
        "reasoning_delta" => ReasoningDelta(ReasoningDelta),
        "reasoning_completed" => ReasoningCompleted(ReasoningCompleted),
        "tool_started" => ToolStarted(ToolStarted),
        "tool_output" => ToolOutput(ToolOutput),
        "tool_completed" => ToolCompleted(ToolCompleted),
        "limits_updated" => LimitsUpdated(LimitsUpdated),
        "plan_updated" => PlanUpdated(PlanUpdated),
        "approval_requested" => ApprovalRequested(ApprovalRequested),
        "approval_resolved" => ApprovalResolved(ApprovalResolved),
        "permission_decided" => PermissionDecided(PermissionDecided),
        "tool_requested" => ToolRequested(ToolRequested),
        "tool_resolved" => ToolResolved(ToolResolved),
        "file" => File(FileMade),
        "notice" => Notice(Notice),
        "provider_event" => ProviderEvent(ProviderEvent),
        "turn_completed" => TurnCompleted(TurnCompleted),
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EventsReadParams {
    pub session_id: String,
    /// The oldest events after this one. Without it: the newest before `before_seq`, or before the end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after_seq: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before_seq: Option<i64>,
    /// Default 1,000. A page holds at most 10,000 events and, past its first event, 4 MiB.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<i64>,
    /// False leaves out the deltas and `tool_output` of finished items.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deltas: Option<bool>,
}

impl EventsReadParams {
    pub fn new(session_id: impl Into<String>) -> Self {
        Self {
            session_id: session_id.into(),
            after_seq: None,
            before_seq: None,
            limit: None,
            deltas: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EventsReadResult {
    pub events: Vec<SessionEvent>,
    pub has_more: bool,
}

impl EventsReadResult {
    pub fn new(events: Vec<SessionEvent>, has_more: bool) -> Self {
        Self {
            events,
            has_more,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EventsSubscribeParams {
    pub session_id: String,
    /// Default: from now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after_seq: Option<i64>,
}

impl EventsSubscribeParams {
    pub fn new(session_id: impl Into<String>) -> Self {
        Self {
            session_id: session_id.into(),
            after_seq: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EventsSubscribeResult {
    pub last_seq: i64,
}

impl EventsSubscribeResult {
    pub fn new(last_seq: i64) -> Self {
        Self {
            last_seq,
        }
    }
}

string_enum! {
    FailureKind {
        Auth = "auth",
        RateLimit = "rate_limit",
        Overloaded = "overloaded",
        ContextWindow = "context_window",
        MaxTurns = "max_turns",
        Limit = "limit",
        InvalidOutput = "invalid_output",
        ProviderExited = "provider_exited",
        Protocol = "protocol",
        Other = "other",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    pub path: String,
    pub kind: ChangeKind,
    /// A unified diff, or one line that says why there is none.
    pub diff: String,
    /// In `turn/diff`: git ignores the file or its source, so it may hold secrets and no method returns its text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub withheld: Option<bool>,
}

impl FileChange {
    pub fn new(path: impl Into<String>, kind: ChangeKind, diff: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            kind,
            diff: diff.into(),
            withheld: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "file")]
pub struct FileInput {
    /// Absolute, or relative to the workspace.
    pub path: String,
    /// The whole of an unsaved buffer. Without it the file is read from disk.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<LineRange>,
}

impl FileInput {
    pub fn new(path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            text: None,
            range: None,
        }
    }
}

/// A file made for the user, such as a generated image. `file/read` fetches it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "file")]
pub struct FileMade {
    pub path: String,
}

impl FileMade {
    pub fn new(path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileReadParams {
    pub session_id: String,
    /// A path that a `file` event announced.
    pub path: String,
}

impl FileReadParams {
    pub fn new(session_id: impl Into<String>, path: impl Into<String>) -> Self {
        Self {
            session_id: session_id.into(),
            path: path.into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileReadResult {
    pub media_type: String,
    /// Base64.
    pub data: String,
}

impl FileReadResult {
    pub fn new(media_type: impl Into<String>, data: impl Into<String>) -> Self {
        Self {
            media_type: media_type.into(),
            data: data.into(),
        }
    }
}

/// Gemini CLI's own options.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "gemini")]
pub struct GeminiConfig {
    /// The CLI to run, as a path or a name on PATH.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executable: Option<String>,
    /// What runs unasked: nothing that writes (`default`), edits in the workspace, or everything. `plan` only reads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval_mode: Option<GeminiConfigApprovalMode>,
    /// The same as `approval_mode` `yolo`, if that is unset.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub yolo: Option<bool>,
    /// Policy files or folders, beside the user's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy: Option<Vec<String>>,
    /// Policy files or folders that outrank all others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub admin_policy: Option<Vec<String>>,
    /// The only MCP servers to load. Their tools run unasked. Default: all servers, and their tools ask.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allowed_mcp_server_names: Option<Vec<String>>,
    /// The only extensions to load. Default: all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extensions: Option<Vec<String>>,
    /// Hooks to start without, by name. Any other `BeforeTool` or `AfterTool` hook stops the start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped_hooks: Option<Vec<String>>,
    /// Gemini's own sandbox cannot carry ACP, so with this set the agent starts only under `isolation`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<bool>,
    /// Screen reader mode in Gemini's terminal UI.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screen_reader: Option<bool>,
    /// Kept for Wardian's files. hostler always uses ACP.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub experimental_acp: Option<bool>,
    /// Kept for Wardian's files. It has no effect.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_format: Option<GeminiConfigOutputFormat>,
}

string_enum! {
    GeminiConfigApprovalMode {
        Default = "default",
        AutoEdit = "auto_edit",
        Yolo = "yolo",
        Plan = "plan",
    }
}

string_enum! {
    GeminiConfigOutputFormat {
        Text = "text",
        Json = "json",
        StreamJson = "stream-json",
    }
}

/// An MCP server that the provider reaches over HTTP.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "http")]
pub struct HttpMcpServer {
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub headers: Option<BTreeMap<String, String>>,
    /// How long one tool call may take. Default: the CLI's own limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_seconds: Option<i64>,
}

impl HttpMcpServer {
    pub fn new(url: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            headers: None,
            timeout_seconds: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "image")]
pub struct ImageInput {
    pub media_type: String,
    /// Base64.
    pub data: String,
}

impl ImageInput {
    pub fn new(media_type: impl Into<String>, data: impl Into<String>) -> Self {
        Self {
            media_type: media_type.into(),
            data: data.into(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct InitializeParams {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_info: Option<ClientInfo>,
    /// Also send `agent/changed` and `session/changed`, for changes by any server on this home.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub watch: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InitializeResult {
    pub server_info: ServerInfo,
    pub protocol_version: i64,
    pub home: String,
    /// Names this connection in `tool_requested`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_id: Option<String>,
    pub limits: Limits,
    pub methods: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "type")]
#[serde(remote = "Self")]
pub enum Input {
    #[serde(rename = "text")]
    Text(TextInput),
    #[serde(rename = "image")]
    Image(ImageInput),
    #[serde(rename = "file")]
    File(FileInput),
    #[serde(skip)]
    Unknown(Value),
}

tagged_union! {
    Input {
        "text" => Text(TextInput),
        "image" => Image(ImageInput),
        "file" => File(FileInput),
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "type")]
#[serde(remote = "Self")]
pub enum Isolation {
    #[serde(rename = "none")]
    None(NoIsolation),
    #[serde(rename = "bubblewrap")]
    Bubblewrap(BubblewrapIsolation),
    #[serde(skip)]
    Unknown(Value),
}

tagged_union! {
    Isolation {
        "none" => None(NoIsolation),
        "bubblewrap" => Bubblewrap(BubblewrapIsolation),
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub max_message_bytes: i64,
    pub max_nesting: i64,
    pub max_queued_turns: i64,
    pub max_tool_output_bytes: i64,
}

impl Limits {
    pub fn new(max_message_bytes: i64, max_nesting: i64, max_queued_turns: i64, max_tool_output_bytes: i64) -> Self {
        Self {
            max_message_bytes,
            max_nesting,
            max_queued_turns,
            max_tool_output_bytes,
        }
    }
}

/// How full the context and the account's quotas are. An absent field has not changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "limits_updated")]
pub struct LimitsUpdated {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_used: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_window: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quotas: Option<Vec<Quota>>,
}

/// Lines counted from 1, both ends included.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LineRange {
    pub start_line: i64,
    pub end_line: i64,
}

impl LineRange {
    pub fn new(start_line: i64, end_line: i64) -> Self {
        Self {
            start_line,
            end_line,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "type")]
#[serde(remote = "Self")]
pub enum McpServer {
    #[serde(rename = "stdio")]
    Stdio(StdioMcpServer),
    #[serde(rename = "http")]
    Http(HttpMcpServer),
    #[serde(skip)]
    Unknown(Value),
}

tagged_union! {
    McpServer {
        "stdio" => Stdio(StdioMcpServer),
        "http" => Http(HttpMcpServer),
    }
}

string_enum! {
    MemoryRoute {
        None = "none",
        Instructions = "instructions",
        Prompt = "prompt",
    }
}

/// A whole message. Its deltas add up to this text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "message_completed")]
pub struct MessageCompleted {
    pub item_id: String,
    pub text: String,
}

impl MessageCompleted {
    pub fn new(item_id: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            item_id: item_id.into(),
            text: text.into(),
        }
    }
}

/// More of a message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "message_delta")]
pub struct MessageDelta {
    pub item_id: String,
    pub text: String,
}

impl MessageDelta {
    pub fn new(item_id: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            item_id: item_id.into(),
            text: text.into(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "mock")]
pub struct MockConfig {
    /// `echo` (the default) repeats the prompt, `approval` asks once, `rate_limit` fails, `tour` shows most events.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scenario: Option<MockConfigScenario>,
    /// The pause before each delta.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delay_ms: Option<i64>,
    /// With `echo`: calls these tools of the app in each turn, in order, and replies with their outputs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_calls: Option<Vec<MockToolCall>>,
    /// With `echo`: the reply. Give JSON text for a typed answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
}

string_enum! {
    MockConfigScenario {
        Echo = "echo",
        Approval = "approval",
        RateLimit = "rate_limit",
        Tour = "tour",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MockToolCall {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<BTreeMap<String, Value>>,
}

impl MockToolCall {
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            input: None,
        }
    }
}

string_enum! {
    Mode {
        ReadOnly = "read_only",
        Ask = "ask",
        Edit = "edit",
        Full = "full",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelInfo {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_default: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub efforts: Option<Vec<String>>,
}

impl ModelInfo {
    pub fn new(id: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            name: None,
            is_default: None,
            efforts: None,
        }
    }
}

/// The provider runs as the user, with the user's files and login.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "none")]
pub struct NoIsolation {}

/// Something that a turn did and a revert leaves as it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NotReverted {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// A sentence for the user.
    pub reason: String,
}

impl NotReverted {
    pub fn new(reason: impl Into<String>) -> Self {
        Self {
            path: None,
            reason: reason.into(),
        }
    }
}

/// Something that the user should know.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "notice")]
pub struct Notice {
    /// Among others: `retrying`, `context_lost`, `context_cleared`, `context_rotated`, `context_compacted`,
    /// `context_omitted`, `provider_switched`, `provider_starting`, `provider_failed`, `mode_delayed`,
    /// `setting_ignored`, `output_dropped`, `output_rejected`, `git_changed`, `git_disarmed`, `git_not_disarmed`,
    /// `snapshot_skipped`, `transcript_skipped`, `turn_reverted`, `turn_reapplied`, `worktree_setup`,
    /// `worktree_applied`.
    pub code: String,
    pub message: String,
    /// A program's own words on the cause. Show it folded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// With `turn_reverted` and `turn_reapplied`: the turn whose changes were undone or applied again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reverted_turn_id: Option<String>,
    /// With the same two, if that leaves the turn reverted in part: the first 1,000 of its files that now are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reverted_paths: Option<Vec<String>>,
}

impl Notice {
    pub fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            code: code.into(),
            message: message.into(),
            detail: None,
            reverted_turn_id: None,
            reverted_paths: None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "opencode")]
pub struct OpenCodeConfig {
    /// The CLI to run, as a path or a name on PATH.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executable: Option<String>,
    /// `serve` (default) keeps one runtime for the agent's sessions. `run` starts a process for each turn and cannot
    /// ask for approvals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transport: Option<OpenCodeConfigTransport>,
    /// The OpenCode agent that answers, such as `build` or `plan`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// Approve whatever no rule denies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auto: Option<bool>,
    /// The runtime's port on loopback. Default: any free one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<i64>,
    /// The model that writes titles.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub small_model: Option<String>,
    /// The main model's context window, in tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_limit: Option<i64>,
    /// The main model's longest reply, in tokens. It needs `context_limit`. Default: a quarter of that, up to 32000.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_limit: Option<i64>,
    /// What the main model can read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_modalities: Option<Vec<OpenCodeConfigInputModalities>>,
}

string_enum! {
    OpenCodeConfigInputModalities {
        Text = "text",
        Image = "image",
        Audio = "audio",
        Video = "video",
        Pdf = "pdf",
    }
}

string_enum! {
    OpenCodeConfigTransport {
        Serve = "serve",
        Run = "run",
    }
}

/// `permissions` answered a request, so nobody was asked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "permission_decided")]
pub struct PermissionDecided {
    pub decision: PermissionDecidedDecision,
    /// Absent if the CLI's own settings are in force.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    /// The rule that decided. Absent if the mode did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<Rule>,
    pub kind: ApprovalKind,
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paths: Option<Vec<String>>,
}

impl PermissionDecided {
    pub fn new(decision: PermissionDecidedDecision, kind: ApprovalKind, title: impl Into<String>) -> Self {
        Self {
            decision,
            mode: None,
            rule: None,
            kind,
            title: title.into(),
            item_id: None,
            command: None,
            paths: None,
        }
    }
}

string_enum! {
    PermissionDecidedDecision {
        Allow = "allow",
        Deny = "deny",
    }
}

/// Rules hold in every mode, and `deny` wins.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Permissions {
    /// `read_only` lets reads and searches run and refuses the rest, `ask` asks about the rest, `edit` also lets
    /// edits in the workspace run, and `full` lets everything run. Without a mode the CLI's own settings say what is
    /// asked, `allow` answers what it covers, and there can be no `deny`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow: Option<Vec<Rule>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deny: Option<Vec<Rule>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlanStep {
    pub text: String,
    pub status: StepStatus,
}

impl PlanStep {
    pub fn new(text: impl Into<String>, status: StepStatus) -> Self {
        Self {
            text: text.into(),
            status,
        }
    }
}

/// The whole of the current plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "plan_updated")]
pub struct PlanUpdated {
    pub steps: Vec<PlanStep>,
}

impl PlanUpdated {
    pub fn new(steps: Vec<PlanStep>) -> Self {
        Self {
            steps,
        }
    }
}

/// One thing that is wrong with an input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    /// A JSON Pointer into the input.
    pub path: String,
    pub message: String,
}

impl Problem {
    pub fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            message: message.into(),
        }
    }
}

/// Which provider runs, and how.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProviderChoice {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    /// Default: `HOSTLER_DEFAULT_MODEL_<PROVIDER>`, else the CLI's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effort: Option<Effort>,
    /// Extra arguments for the CLI, split by POSIX shell quoting with no expansion.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub custom_args: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub endpoint: Option<Endpoint>,
    /// The provider's own options. Its `type` is the provider's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider_config: Option<ProviderConfig>,
}

/// The options of a built-in provider.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "type")]
#[serde(remote = "Self")]
pub enum ProviderConfig {
    #[serde(rename = "acp")]
    Acp(AcpConfig),
    #[serde(rename = "claude")]
    Claude(ClaudeConfig),
    #[serde(rename = "codex")]
    Codex(CodexConfig),
    #[serde(rename = "gemini")]
    Gemini(GeminiConfig),
    #[serde(rename = "mock")]
    Mock(MockConfig),
    #[serde(rename = "opencode")]
    Opencode(OpenCodeConfig),
    #[serde(skip)]
    Unknown(Value),
}

tagged_union! {
    ProviderConfig {
        "acp" => Acp(AcpConfig),
        "claude" => Claude(ClaudeConfig),
        "codex" => Codex(CodexConfig),
        "gemini" => Gemini(GeminiConfig),
        "mock" => Mock(MockConfig),
        "opencode" => Opencode(OpenCodeConfig),
    }
}

/// A frame that the adapter does not know.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "provider_event")]
pub struct ProviderEvent {
    pub provider: String,
    pub payload: BTreeMap<String, Value>,
}

impl ProviderEvent {
    pub fn new(provider: impl Into<String>, payload: BTreeMap<String, Value>) -> Self {
        Self {
            provider: provider.into(),
            payload,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProviderInfo {
    pub name: String,
    pub title: String,
    pub installed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tested_version: Option<String>,
    /// Worth knowing, but no obstacle: an untested version, for one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auth: Option<Auth>,
    /// Why it cannot run, and what to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub install_command: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub login_command: Option<Vec<String>>,
    pub capabilities: Capabilities,
    /// The JSON Schema of its `provider_config`, from which a form can be drawn.
    pub config_schema: BTreeMap<String, Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProviderListParams {
    /// Look with this agent's environment and executable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProviderListResult {
    pub providers: Vec<ProviderInfo>,
}

impl ProviderListResult {
    pub fn new(providers: Vec<ProviderInfo>) -> Self {
        Self {
            providers,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProviderModelsParams {
    pub provider: String,
    /// Look with this agent's environment and executable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<String>,
}

impl ProviderModelsParams {
    pub fn new(provider: impl Into<String>) -> Self {
        Self {
            provider: provider.into(),
            agent_id: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProviderModelsResult {
    pub models: Vec<ModelInfo>,
}

impl ProviderModelsResult {
    pub fn new(models: Vec<ModelInfo>) -> Self {
        Self {
            models,
        }
    }
}

/// A conversation that a CLI keeps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProviderSession {
    pub provider_session_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    pub workspace: String,
    pub updated_at: String,
    /// The session that has it, if one does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
}

impl ProviderSession {
    pub fn new(provider_session_id: impl Into<String>, workspace: impl Into<String>, updated_at: impl Into<String>) -> Self {
        Self {
            provider_session_id: provider_session_id.into(),
            title: None,
            workspace: workspace.into(),
            updated_at: updated_at.into(),
            session_id: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProviderSessionsParams {
    pub provider: String,
    /// Only the conversations that were held in this folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workspace: Option<String>,
    /// Look with this agent's environment and executable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
}

impl ProviderSessionsParams {
    pub fn new(provider: impl Into<String>) -> Self {
        Self {
            provider: provider.into(),
            workspace: None,
            agent_id: None,
            cursor: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProviderSessionsResult {
    pub sessions: Vec<ProviderSession>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

impl ProviderSessionsResult {
    pub fn new(sessions: Vec<ProviderSession>) -> Self {
        Self {
            sessions,
            next_cursor: None,
        }
    }
}

/// A provider is ready for prompts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "provider_started")]
pub struct ProviderStarted {
    pub provider: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    pub resumed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commands: Option<Vec<SlashCommand>>,
    /// Those on offer, if the CLI names them as it starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub models: Option<Vec<String>>,
    /// Those that the model takes, if the CLI says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub efforts: Option<Vec<String>>,
    /// Present where its config or handshake makes them differ from `provider/list`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capabilities: Option<Capabilities>,
}

impl ProviderStarted {
    pub fn new(provider: impl Into<String>, resumed: bool) -> Self {
        Self {
            provider: provider.into(),
            model: None,
            resumed,
            commands: None,
            models: None,
            efforts: None,
            capabilities: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub id: String,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
    /// Suggestions. An answer may be any text.
    pub options: Vec<QuestionOption>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub multiple: Option<bool>,
}

impl Question {
    pub fn new(id: impl Into<String>, text: impl Into<String>, options: Vec<QuestionOption>) -> Self {
        Self {
            id: id.into(),
            text: text.into(),
            header: None,
            options,
            multiple: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QuestionOption {
    pub label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

impl QuestionOption {
    pub fn new(label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            description: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quota {
    pub name: String,
    pub used_percent: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resets_at: Option<String>,
}

impl Quota {
    pub fn new(name: impl Into<String>, used_percent: f64) -> Self {
        Self {
            name: name.into(),
            used_percent,
            resets_at: None,
        }
    }
}

/// Reading or searching files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "read")]
pub struct ReadRule {
    /// A glob: absolute, under `~`, or relative to the workspace.
    pub path: String,
}

impl ReadRule {
    pub fn new(path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReadableFile {
    /// As it was given.
    pub path: String,
    /// Relative to the folder that the session works in, with symlinks resolved.
    pub name: String,
    /// It may hold secrets: it is a `.env` file, or git ignores it. Do not show its text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub withheld: Option<bool>,
}

impl ReadableFile {
    pub fn new(path: impl Into<String>, name: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            name: name.into(),
            withheld: None,
        }
    }
}

/// A whole piece of reasoning. Its deltas add up to this text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "reasoning_completed")]
pub struct ReasoningCompleted {
    pub item_id: String,
    pub text: String,
}

impl ReasoningCompleted {
    pub fn new(item_id: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            item_id: item_id.into(),
            text: text.into(),
        }
    }
}

/// More of the model's reasoning.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "reasoning_delta")]
pub struct ReasoningDelta {
    pub item_id: String,
    pub text: String,
}

impl ReasoningDelta {
    pub fn new(item_id: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            item_id: item_id.into(),
            text: text.into(),
        }
    }
}

string_enum! {
    Resolution {
        Allow = "allow",
        AllowSession = "allow_session",
        Deny = "deny",
        Cancelled = "cancelled",
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "type")]
#[serde(remote = "Self")]
pub enum Rule {
    #[serde(rename = "command")]
    Command(CommandRule),
    #[serde(rename = "read")]
    Read(ReadRule),
    #[serde(rename = "edit")]
    Edit(EditRule),
    #[serde(rename = "tool")]
    Tool(ToolRule),
    #[serde(rename = "web")]
    Web(WebRule),
    #[serde(skip)]
    Unknown(Value),
}

tagged_union! {
    Rule {
        "command" => Command(CommandRule),
        "read" => Read(ReadRule),
        "edit" => Edit(EditRule),
        "tool" => Tool(ToolRule),
        "web" => Web(WebRule),
    }
}

string_enum! {
    RuleScope {
        Session = "session",
        Agent = "agent",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SearchMatch {
    pub session_id: String,
    /// The event that matches, or 0 for the title.
    pub seq: i64,
    pub snippet: String,
}

impl SearchMatch {
    pub fn new(session_id: impl Into<String>, seq: i64, snippet: impl Into<String>) -> Self {
        Self {
            session_id: session_id.into(),
            seq,
            snippet: snippet.into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ServerInfo {
    pub name: String,
    pub version: String,
}

impl ServerInfo {
    pub fn new(name: impl Into<String>, version: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            version: version.into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub session_id: String,
    pub agent_id: String,
    pub workspace: String,
    pub provider: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r#override: Option<ProviderChoice>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_session_id: Option<String>,
    /// Those in force: the session's own, over its agent's. So are `limits`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permissions: Option<Permissions>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limits: Option<TurnLimits>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<ClientTool>>,
    /// The client that gave `tools` last, and so runs their calls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools_client_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detached: Option<bool>,
    /// The folder that it works in, if it has a checkout of its own. `workspace` is then where its work is applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<String>,
    /// The total of its turns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    pub status: SessionStatus,
    pub last_seq: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    pub created_at: String,
    pub updated_at: String,
    /// When a prompt last came or a turn last completed, or else when it was created.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub used_at: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionApplyParams {
    pub session_id: String,
    /// Make a new branch of this name in the workspace's repository, and leave the workspace's files alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
}

impl SessionApplyParams {
    pub fn new(session_id: impl Into<String>) -> Self {
        Self {
            session_id: session_id.into(),
            branch: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionApplyResult {
    pub paths: Vec<String>,
    /// What `turn/revert` takes to undo it. Absent with `branch`, and when there was nothing to apply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<String>,
}

impl SessionApplyResult {
    pub fn new(paths: Vec<String>) -> Self {
        Self {
            paths,
            turn_id: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionChanged {
    pub session_id: String,
    /// Absent when it was deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<Session>,
}

impl SessionChanged {
    pub fn new(session_id: impl Into<String>) -> Self {
        Self {
            session_id: session_id.into(),
            session: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionCheckParams {
    pub session_id: String,
    /// For `sh -c`, or on Windows for PowerShell.
    pub command: String,
}

impl SessionCheckParams {
    pub fn new(session_id: impl Into<String>, command: impl Into<String>) -> Self {
        Self {
            session_id: session_id.into(),
            command: command.into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionCheckResult {
    pub exit_code: i64,
    /// Its stdout and stderr together. The middle of a long one is cut.
    pub output: String,
}

impl SessionCheckResult {
    pub fn new(exit_code: i64, output: impl Into<String>) -> Self {
        Self {
            exit_code,
            output: output.into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionCommand {
    /// Without the slash.
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    pub source: CommandSource,
}

impl SessionCommand {
    pub fn new(name: impl Into<String>, source: CommandSource) -> Self {
        Self {
            name: name.into(),
            description: None,
            source,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionCommandsResult {
    /// Each runs when a prompt begins with it. Read them again after `provider_started`.
    pub commands: Vec<SessionCommand>,
}

impl SessionCommandsResult {
    pub fn new(commands: Vec<SessionCommand>) -> Self {
        Self {
            commands,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionCompactParams {
    pub session_id: String,
    /// What the summary should keep.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<String>,
}

impl SessionCompactParams {
    pub fn new(session_id: impl Into<String>) -> Self {
        Self {
            session_id: session_id.into(),
            instructions: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionDeleteParams {
    pub session_id: String,
    /// Delete it even if its worktree holds work that is not applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub discard: Option<bool>,
    /// The `used_at` that you last read. If the session has been used since, or is in a turn, this is a `conflict`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub if_used_at: Option<String>,
}

impl SessionDeleteParams {
    pub fn new(session_id: impl Into<String>) -> Self {
        Self {
            session_id: session_id.into(),
            discard: None,
            if_used_at: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionDiffResult {
    pub changes: Vec<FileChange>,
    pub added_lines: i64,
    pub removed_lines: i64,
    /// `session/delete` would refuse without `discard`.
    pub unapplied: bool,
}

impl SessionDiffResult {
    pub fn new(changes: Vec<FileChange>, added_lines: i64, removed_lines: i64, unapplied: bool) -> Self {
        Self {
            changes,
            added_lines,
            removed_lines,
            unapplied,
        }
    }
}

/// An event in its session's journal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionEvent {
    pub session_id: String,
    /// From 1, with no gaps.
    pub seq: i64,
    pub time: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<String>,
    pub event: Event,
}

impl SessionEvent {
    pub fn new(session_id: impl Into<String>, seq: i64, time: impl Into<String>, event: Event) -> Self {
        Self {
            session_id: session_id.into(),
            seq,
            time: time.into(),
            turn_id: None,
            event,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionFileParams {
    pub session_id: String,
    /// A path from `session/diff`.
    pub path: String,
}

impl SessionFileParams {
    pub fn new(session_id: impl Into<String>, path: impl Into<String>) -> Self {
        Self {
            session_id: session_id.into(),
            path: path.into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionForkParams {
    pub session_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r#override: Option<ProviderChoice>,
    /// Leave out this turn and all later ones. Files are not changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before_turn_id: Option<String>,
    /// Work in a checkout of its own, which starts from the source's files as they stand.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<bool>,
}

impl SessionForkParams {
    pub fn new(session_id: impl Into<String>) -> Self {
        Self {
            session_id: session_id.into(),
            r#override: None,
            before_turn_id: None,
            worktree: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionLaunchResult {
    pub argv: Vec<String>,
    /// Additions to the environment. Never a key.
    pub env: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unset_env: Option<Vec<String>>,
    pub cwd: String,
}

impl SessionLaunchResult {
    pub fn new(argv: Vec<String>, env: BTreeMap<String, String>, cwd: impl Into<String>) -> Self {
        Self {
            argv,
            env,
            unset_env: None,
            cwd: cwd.into(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SessionListParams {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workspace: Option<String>,
    /// Order by `used_at`. Default: by `created_at`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by_last_use: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
    /// Default 100; a page holds at most 1,000.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionListResult {
    pub sessions: Vec<Session>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

impl SessionListResult {
    pub fn new(sessions: Vec<Session>) -> Self {
        Self {
            sessions,
            next_cursor: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionParams {
    pub session_id: String,
}

impl SessionParams {
    pub fn new(session_id: impl Into<String>) -> Self {
        Self {
            session_id: session_id.into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionPromptsParams {
    pub workspace: String,
}

impl SessionPromptsParams {
    pub fn new(workspace: impl Into<String>) -> Self {
        Self {
            workspace: workspace.into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionPromptsResult {
    /// Newest first, each once, and at most 200. One that is very long or holds a known key is left out.
    pub prompts: Vec<String>,
}

impl SessionPromptsResult {
    pub fn new(prompts: Vec<String>) -> Self {
        Self {
            prompts,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionReadResult {
    pub session: Session,
    pub pending_approvals: Vec<ApprovalRequested>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pending_tool_calls: Option<Vec<ToolRequested>>,
}

impl SessionReadResult {
    pub fn new(session: Session, pending_approvals: Vec<ApprovalRequested>) -> Self {
        Self {
            session,
            pending_approvals,
            pending_tool_calls: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionReadableParams {
    pub session_id: String,
    /// Absolute, or relative to the folder that the session works in.
    pub paths: Vec<String>,
}

impl SessionReadableParams {
    pub fn new(session_id: impl Into<String>, paths: Vec<String>) -> Self {
        Self {
            session_id: session_id.into(),
            paths,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionReadableResult {
    pub files: Vec<ReadableFile>,
}

impl SessionReadableResult {
    pub fn new(files: Vec<ReadableFile>) -> Self {
        Self {
            files,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionRenameParams {
    pub session_id: String,
    /// Default: the start of the first prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
}

impl SessionRenameParams {
    pub fn new(session_id: impl Into<String>) -> Self {
        Self {
            session_id: session_id.into(),
            title: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionResult {
    pub session: Session,
}

impl SessionResult {
    pub fn new(session: Session) -> Self {
        Self {
            session,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionResumeParams {
    pub session_id: String,
    /// Send the events after this one. Default: from now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after_seq: Option<i64>,
}

impl SessionResumeParams {
    pub fn new(session_id: impl Into<String>) -> Self {
        Self {
            session_id: session_id.into(),
            after_seq: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionSearchParams {
    /// Plain words, all of which must occur. No character has a special meaning. Letter case, accents, and the quotes
    /// and sentence marks around a word are ignored.
    pub query: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workspace: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
}

impl SessionSearchParams {
    pub fn new(query: impl Into<String>) -> Self {
        Self {
            query: query.into(),
            workspace: None,
            agent_id: None,
            cursor: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionSearchResult {
    pub matches: Vec<SearchMatch>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

impl SessionSearchResult {
    pub fn new(matches: Vec<SearchMatch>) -> Self {
        Self {
            matches,
            next_cursor: None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SessionSpawnParams {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effort: Option<Effort>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permissions: Option<Permissions>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limits: Option<TurnLimits>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<ClientTool>>,
    /// Runs in a worker process, which outlives its client and its server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detached: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<String>,
    /// In place of `agent_id`: uses the agent that an earlier spawn made from an equal config, else creates one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config: Option<AgentConfig>,
    /// In place of `agent_id`: uses this folder's own agent, and creates it at the first spawn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workspace: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r#override: Option<ProviderChoice>,
    /// Inherit this session's isolation and permissions. Unless `override` or `config` names a provider, inherit its
    /// provider choice too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_session_id: Option<String>,
    /// Continue a conversation that was begun in the CLI itself. Its turns so far join the journal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider_session_id: Option<String>,
    /// Work in a checkout of its own, which starts from the workspace as it stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<bool>,
}

string_enum! {
    SessionStatus {
        Starting = "starting",
        Idle = "idle",
        Running = "running",
        Waiting = "waiting",
        Stopped = "stopped",
    }
}

/// As it holds for the next turn. Read it again after `session/changed`, `agent/changed`, `provider_started` and
/// `limits_updated`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionStatusResult {
    pub provider: String,
    pub provider_title: String,
    /// One of the agent's `fallbacks` stands in for the session's own choice.
    pub is_fallback: bool,
    /// The chosen model, or else the one that the CLI last said is its default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Absent for the CLI's default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effort: Option<Effort>,
    /// Those on offer. Empty if the provider takes none.
    pub efforts: Vec<Effort>,
    /// Absent if the CLI's own settings decide.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    /// Those on offer, strictest first. Empty if the provider cannot be made to ask.
    pub modes: Vec<Mode>,
    /// What the patch `{"permissions": {"mode": null}}` goes back to. Absent for the CLI's own settings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_mode: Option<Mode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_used: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_window: Option<i64>,
    pub quotas: Vec<Quota>,
    /// The total of the session's turns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionSwitchParams {
    pub session_id: String,
    /// Absent for the agent's own choice. With no `provider` it changes only the fields that it has, and null resets
    /// one. With the present provider it also resets `model`. With another provider it replaces the whole override.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r#override: Option<ProviderChoice>,
    /// With false the new provider is told nothing of earlier turns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub handoff: Option<bool>,
}

impl SessionSwitchParams {
    pub fn new(session_id: impl Into<String>) -> Self {
        Self {
            session_id: session_id.into(),
            r#override: None,
            handoff: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionUpdateParams {
    pub session_id: String,
    /// A JSON Merge Patch of `model`, `effort`, `permissions`, `limits`, `tools` and `detached`, as in a spawn.
    pub patch: BTreeMap<String, Value>,
}

impl SessionUpdateParams {
    pub fn new(session_id: impl Into<String>, patch: BTreeMap<String, Value>) -> Self {
        Self {
            session_id: session_id.into(),
            patch,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// For a config that names no provider. Absent until one is saved, and `claude` is used meanwhile.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_provider: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SettingsUpdateParams {
    pub default_provider: String,
}

impl SettingsUpdateParams {
    pub fn new(default_provider: impl Into<String>) -> Self {
        Self {
            default_provider: default_provider.into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SettingsUpdateResult {
    /// For a config that names no provider. Absent until one is saved, and `claude` is used meanwhile.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_provider: Option<String>,
    /// The agents that followed the old default, and are now on the new one.
    pub moved_agent_ids: Vec<String>,
}

impl SettingsUpdateResult {
    pub fn new(moved_agent_ids: Vec<String>) -> Self {
        Self {
            default_provider: None,
            moved_agent_ids,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SlashCommand {
    /// Without the slash.
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_skill: Option<bool>,
}

impl SlashCommand {
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            description: None,
            is_skill: None,
        }
    }
}

/// `waiting` means on an approval; `stopped` means that no server runs the session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "status_changed")]
pub struct StatusChanged {
    pub status: SessionStatus,
}

impl StatusChanged {
    pub fn new(status: SessionStatus) -> Self {
        Self {
            status,
        }
    }
}

/// An MCP server that the provider starts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "stdio")]
pub struct StdioMcpServer {
    pub command: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub args: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub env: Option<BTreeMap<String, String>>,
    /// How long one tool call may take. Default: the CLI's own limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_seconds: Option<i64>,
}

impl StdioMcpServer {
    pub fn new(command: impl Into<String>) -> Self {
        Self {
            command: command.into(),
            args: None,
            env: None,
            timeout_seconds: None,
        }
    }
}

/// Exactly one follows each `user_message` that has `steer`, before its turn ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "steer_resolved")]
pub struct SteerResolved {
    /// Of that `user_message`.
    pub seq: i64,
    /// The model was given it. If not, hostler will not give it later, so offer to send it again.
    pub delivered: bool,
}

impl SteerResolved {
    pub fn new(seq: i64, delivered: bool) -> Self {
        Self {
            seq,
            delivered,
        }
    }
}

string_enum! {
    StepStatus {
        Pending = "pending",
        InProgress = "in_progress",
        Completed = "completed",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "text")]
pub struct TextInput {
    pub text: String,
}

impl TextInput {
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
        }
    }
}

/// Exactly one follows each `tool_started`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "tool_completed")]
pub struct ToolCompleted {
    pub item_id: String,
    pub status: ToolStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<FileChange>>,
}

impl ToolCompleted {
    pub fn new(item_id: impl Into<String>, status: ToolStatus) -> Self {
        Self {
            item_id: item_id.into(),
            status,
            output: None,
            exit_code: None,
            changes: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "type")]
#[serde(remote = "Self")]
pub enum ToolContent {
    #[serde(rename = "text")]
    Text(TextInput),
    #[serde(rename = "image")]
    Image(ImageInput),
    #[serde(skip)]
    Unknown(Value),
}

tagged_union! {
    ToolContent {
        "text" => Text(TextInput),
        "image" => Image(ImageInput),
    }
}

string_enum! {
    ToolKind {
        Command = "command",
        Edit = "edit",
        Read = "read",
        Search = "search",
        Mcp = "mcp",
        Subagent = "subagent",
        Other = "other",
    }
}

/// More output of a tool. From a command left in the background it has no `turn_id`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "tool_output")]
pub struct ToolOutput {
    pub item_id: String,
    pub text: String,
}

impl ToolOutput {
    pub fn new(item_id: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            item_id: item_id.into(),
            text: text.into(),
        }
    }
}

/// The model calls one of the app's tools, and waits for `tool/respond`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "tool_requested")]
pub struct ToolRequested {
    pub call_id: String,
    pub name: String,
    pub input: BTreeMap<String, Value>,
    /// Only the client that got this id from `initialize` runs the call.
    pub client_id: String,
}

impl ToolRequested {
    pub fn new(call_id: impl Into<String>, name: impl Into<String>, input: BTreeMap<String, Value>, client_id: impl Into<String>) -> Self {
        Self {
            call_id: call_id.into(),
            name: name.into(),
            input,
            client_id: client_id.into(),
        }
    }
}

/// Exactly one follows each `tool_requested`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "tool_resolved")]
pub struct ToolResolved {
    pub call_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Vec<ToolContent>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl ToolResolved {
    pub fn new(call_id: impl Into<String>) -> Self {
        Self {
            call_id: call_id.into(),
            output: None,
            error: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolRespondParams {
    pub session_id: String,
    pub call_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Value>,
    /// In place of `output`: what went wrong. The model is told.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl ToolRespondParams {
    pub fn new(session_id: impl Into<String>, call_id: impl Into<String>) -> Self {
        Self {
            session_id: session_id.into(),
            call_id: call_id.into(),
            output: None,
            error: None,
        }
    }
}

/// A tool of an MCP server, or another tool of the CLI. An absent field matches any.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "tool")]
pub struct ToolRule {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

/// The agent calls a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "tool_started")]
pub struct ToolStarted {
    pub item_id: String,
    pub kind: ToolKind,
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<BTreeMap<String, Value>>,
    /// The files or folders that it reads or changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paths: Option<Vec<String>>,
    /// The MCP server that has the tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    /// The tool's name on that server, or else in the CLI.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// The subagent call that this one runs under.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_item_id: Option<String>,
    /// The tool did nothing before this time. Absent if the CLI does not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<String>,
}

impl ToolStarted {
    pub fn new(item_id: impl Into<String>, kind: ToolKind, title: impl Into<String>) -> Self {
        Self {
            item_id: item_id.into(),
            kind,
            title: title.into(),
            input: None,
            paths: None,
            server: None,
            tool: None,
            parent_item_id: None,
            started_at: None,
        }
    }
}

string_enum! {
    ToolStatus {
        Completed = "completed",
        Failed = "failed",
        Denied = "denied",
        Interrupted = "interrupted",
    }
}

/// Exactly one ends each accepted turn, and is its last event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "turn_completed")]
pub struct TurnCompleted {
    pub status: TurnStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<TurnError>,
    /// With `output_schema`: the answer, which hostler has validated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Value>,
    /// The first 1,000 files that it changed in the workspace. `turn/diff` has them all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed_paths: Option<Vec<String>>,
}

impl TurnCompleted {
    pub fn new(status: TurnStatus) -> Self {
        Self {
            status,
            usage: None,
            error: None,
            output: None,
            changed_paths: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnDiffResult {
    /// The turn's own changes.
    pub changes: Vec<FileChange>,
    /// Files that someone else changed while the turn ran. One that is also in `changes` cannot be reverted.
    pub outside_paths: Vec<String>,
}

impl TurnDiffResult {
    pub fn new(changes: Vec<FileChange>, outside_paths: Vec<String>) -> Self {
        Self {
            changes,
            outside_paths,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnError {
    pub kind: FailureKind,
    pub message: String,
    /// A program's own words on the cause. Show it folded, like `stderr_tail`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resets_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stderr_tail: Option<String>,
}

impl TurnError {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            detail: None,
            resets_at: None,
            exit_code: None,
            stderr_tail: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnFileParams {
    pub session_id: String,
    pub turn_id: String,
    /// A path from `turn/diff`.
    pub path: String,
}

impl TurnFileParams {
    pub fn new(session_id: impl Into<String>, turn_id: impl Into<String>, path: impl Into<String>) -> Self {
        Self {
            session_id: session_id.into(),
            turn_id: turn_id.into(),
            path: path.into(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TurnFileResult {
    /// Base64. Absent if the turn added the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    /// Base64. Absent if the turn deleted the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnInterruptParams {
    pub session_id: String,
    /// Default: the running turn and all that are queued.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<String>,
}

impl TurnInterruptParams {
    pub fn new(session_id: impl Into<String>) -> Self {
        Self {
            session_id: session_id.into(),
            turn_id: None,
        }
    }
}

/// Past one of these a turn fails with `limit`. Time spent waiting for a person does not count.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TurnLimits {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_calls: Option<i64>,
    /// Input and output together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnParams {
    pub session_id: String,
    /// Default: the turn that `turn/revert` would take.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<String>,
}

impl TurnParams {
    pub fn new(session_id: impl Into<String>) -> Self {
        Self {
            session_id: session_id.into(),
            turn_id: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnRevertParams {
    pub session_id: String,
    /// Default: for a revert, the newest turn that changed files and is not reverted. For a reapply, all that the
    /// newest revert undid.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<String>,
    /// Also every turn after it, all or none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub later_turns: Option<bool>,
    /// Only these files, named as in `turn/diff`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paths: Option<Vec<String>>,
    /// Gives the same result or error, and changes nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dry_run: Option<bool>,
}

impl TurnRevertParams {
    pub fn new(session_id: impl Into<String>) -> Self {
        Self {
            session_id: session_id.into(),
            turn_id: None,
            later_turns: None,
            paths: None,
            dry_run: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnRevertResult {
    /// The files that were put back.
    pub paths: Vec<String>,
    /// The turns concerned, oldest first.
    pub turn_ids: Vec<String>,
    /// Show these to the user.
    pub not_reverted: Vec<NotReverted>,
}

impl TurnRevertResult {
    pub fn new(paths: Vec<String>, turn_ids: Vec<String>, not_reverted: Vec<NotReverted>) -> Self {
        Self {
            paths,
            turn_ids,
            not_reverted,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnStartParams {
    pub session_id: String,
    pub input: Vec<Input>,
    /// Refuse, with `unknown_command`, a prompt that begins with a `/word` that is not in `session/commands`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check_command: Option<bool>,
    /// Sending it again returns the same turn, for as long as the session lasts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idempotency_key: Option<String>,
    /// A JSON Schema that the answer must fit. The answer is then `turn_completed.output`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<BTreeMap<String, Value>>,
}

impl TurnStartParams {
    pub fn new(session_id: impl Into<String>, input: Vec<Input>) -> Self {
        Self {
            session_id: session_id.into(),
            input,
            check_command: None,
            idempotency_key: None,
            output_schema: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnStartResult {
    pub turn_id: String,
}

impl TurnStartResult {
    pub fn new(turn_id: impl Into<String>) -> Self {
        Self {
            turn_id: turn_id.into(),
        }
    }
}

/// A turn with no `user_message` is work that the provider began by itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "turn_started")]
pub struct TurnStarted {
    pub provider: String,
    /// It was held in the CLI itself, and is over. Its events have the time of its prompt, and it cannot be undone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<bool>,
}

impl TurnStarted {
    pub fn new(provider: impl Into<String>) -> Self {
        Self {
            provider: provider.into(),
            imported: None,
        }
    }
}

string_enum! {
    TurnStatus {
        Completed = "completed",
        Interrupted = "interrupted",
        Failed = "failed",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnSteerParams {
    pub session_id: String,
    pub input: Vec<Input>,
    /// Refuse, with `unknown_command`, a prompt that begins with a `/word` that is not in `session/commands`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check_command: Option<bool>,
}

impl TurnSteerParams {
    pub fn new(session_id: impl Into<String>, input: Vec<Input>) -> Self {
        Self {
            session_id: session_id.into(),
            input,
            check_command: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnSteerResult {
    pub turn_id: String,
    /// False if it was queued as a new turn.
    pub steered: bool,
    /// Of its `user_message`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seq: Option<i64>,
}

impl TurnSteerResult {
    pub fn new(turn_id: impl Into<String>, steered: bool) -> Self {
        Self {
            turn_id: turn_id.into(),
            steered,
            seq: None,
        }
    }
}

/// What one turn cost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// Cached tokens included.
    pub input_tokens: i64,
    pub cached_input_tokens: i64,
    /// Reasoning included.
    pub output_tokens: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
}

impl Usage {
    pub fn new(input_tokens: i64, cached_input_tokens: i64, output_tokens: i64) -> Self {
        Self {
            input_tokens,
            cached_input_tokens,
            output_tokens,
            cost_usd: None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UsageReadParams {
    /// Only the turns that ended from this time on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UsageReadResult {
    pub totals: Vec<UsageTotal>,
}

impl UsageReadResult {
    pub fn new(totals: Vec<UsageTotal>) -> Self {
        Self {
            totals,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UsageTotal {
    /// As YYYY-MM-DD, in the server's time zone.
    pub day: String,
    pub provider: String,
    pub workspace: String,
    pub turns: i64,
    pub usage: Usage,
}

/// A prompt or a steer, journalled when it is accepted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "user_message")]
pub struct UserMessage {
    pub input: Vec<Input>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<BTreeMap<String, Value>>,
    /// It came by `turn/steer`, even if it was queued as a turn of its own. It waits until its `steer_resolved`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steer: Option<bool>,
}

impl UserMessage {
    pub fn new(input: Vec<Input>) -> Self {
        Self {
            input,
            output_schema: None,
            steer: None,
        }
    }
}

/// The CLI's own tools that search or fetch from the web.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "web")]
pub struct WebRule {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkspaceSavedParams {
    /// Absolute. A folder stands for all that is in it, as after a rename or a deletion.
    pub paths: Vec<String>,
}

impl WorkspaceSavedParams {
    pub fn new(paths: Vec<String>) -> Self {
        Self {
            paths,
        }
    }
}

/// How a new worktree is made ready.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WorktreeConfig {
    /// Patterns, as in `.gitignore`, of the ignored files to copy into it, such as `.env`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copy_ignored: Option<Vec<String>>,
    /// A command that `sh -c` runs in it before the first turn, such as `npm ci`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub setup: Option<String>,
}
