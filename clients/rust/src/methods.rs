// Written by `make generate` from schema/. Do not edit.
use crate::protocol::*;
use crate::{Client, Result};

impl Client {
    /// Interrupts this server's turns, stops its providers and exits.
    pub fn shutdown(&self) -> Result<()> {
        self.call::<Empty>("shutdown", &Empty {}).map(drop)
    }

    /// Every registered provider: whether it can run, what it can do, and its config form.
    pub fn provider_list(&self, params: ProviderListParams) -> Result<ProviderListResult> {
        self.call("provider/list", &params)
    }

    /// A provider's models.
    pub fn provider_models(&self, params: ProviderModelsParams) -> Result<ProviderModelsResult> {
        self.call("provider/models", &params)
    }

    /// A page of the conversations that a CLI keeps, newest first. Changes nothing and calls no model.
    pub fn provider_sessions(&self, params: ProviderSessionsParams) -> Result<ProviderSessionsResult> {
        self.call("provider/sessions", &params)
    }

    /// The settings of the home.
    pub fn settings_read(&self) -> Result<Settings> {
        self.call("settings/read", &Empty {})
    }

    /// Saves the default provider.
    pub fn settings_update(&self, params: SettingsUpdateParams) -> Result<SettingsUpdateResult> {
        self.call("settings/update", &params)
    }

    /// Creates an agent.
    pub fn agent_create(&self, params: ConfigParams) -> Result<AgentResult> {
        self.call("agent/create", &params)
    }

    /// Every agent, oldest first.
    pub fn agent_list(&self) -> Result<AgentListResult> {
        self.call("agent/list", &Empty {})
    }

    /// An agent by what a person types, or a folder's own.
    pub fn agent_find(&self, params: AgentFindParams) -> Result<AgentResult> {
        self.call("agent/find", &params)
    }

    /// Deletes an agent with its sessions and memory, never a workspace. A `conflict` while one of its turns runs.
    pub fn agent_delete(&self, params: AgentDeleteParams) -> Result<()> {
        self.call::<Empty>("agent/delete", &params).map(drop)
    }

    /// Copies an agent, without what ties it to a conversation.
    pub fn agent_clone(&self, params: AgentCloneParams) -> Result<AgentResult> {
        self.call("agent/clone", &params)
    }

    /// An agent's config.
    pub fn config_read(&self, params: AgentParams) -> Result<AgentResult> {
        self.call("config/read", &params)
    }

    /// Patches an agent's config. It is saved at once and applies from the next turn.
    pub fn config_update(&self, params: ConfigUpdateParams) -> Result<AgentResult> {
        self.call("config/update", &params)
    }

    /// Checks a config and stores nothing.
    pub fn config_validate(&self, params: ConfigParams) -> Result<ConfigValidateResult> {
        self.call("config/validate", &params)
    }

    /// Imports the agents of a Wardian file.
    pub fn config_import(&self, params: ConfigImportParams) -> Result<ConfigImportResult> {
        self.call("config/import", &params)
    }

    /// Agents in Wardian's format.
    pub fn config_export(&self, params: ConfigExportParams) -> Result<ConfigExportResult> {
        self.call("config/export", &params)
    }

    /// Exactly what the agent's provider is given, where each part came from, and what is left out.
    pub fn context_preview(&self, params: AgentParams) -> Result<ContextPreviewResult> {
        self.call("context/preview", &params)
    }

    /// Begins a session, subscribes from its start and warms its provider. The workspace is taken as trusted.
    pub fn session_spawn(&self, params: SessionSpawnParams) -> Result<SessionResult> {
        self.call("session/spawn", &params)
    }

    /// Subscribes to a session, warms its provider and runs its queued turns.
    pub fn session_resume(&self, params: SessionResumeParams) -> Result<SessionReadResult> {
        self.call("session/resume", &params)
    }

    /// A session as it stands. Starts nothing.
    pub fn session_read(&self, params: SessionParams) -> Result<SessionReadResult> {
        self.call("session/read", &params)
    }

    /// What a status line shows: provider, model, effort, mode, context, quotas and cost. Starts nothing.
    pub fn session_status(&self, params: SessionParams) -> Result<SessionStatusResult> {
        self.call("session/status", &params)
    }

    /// What completes after a slash: hostler's commands, skills and the provider's own. Starts nothing.
    pub fn session_commands(&self, params: SessionParams) -> Result<SessionCommandsResult> {
        self.call("session/commands", &params)
    }

    /// Those of these paths that are in the session's folder, and that its permissions let it read unasked.
    pub fn session_readable(&self, params: SessionReadableParams) -> Result<SessionReadableResult> {
        self.call("session/readable", &params)
    }

    /// Sets a session's title.
    pub fn session_rename(&self, params: SessionRenameParams) -> Result<SessionResult> {
        self.call("session/rename", &params)
    }

    /// Changes a session's own settings. A new mode or rule holds at once, and the rest from the next turn.
    pub fn session_update(&self, params: SessionUpdateParams) -> Result<SessionResult> {
        self.call("session/update", &params)
    }

    /// A page of sessions, newest first.
    pub fn session_list(&self, params: SessionListParams) -> Result<SessionListResult> {
        self.call("session/list", &params)
    }

    /// A page of the titles, prompts, answers, commands and paths that have the words.
    pub fn session_search(&self, params: SessionSearchParams) -> Result<SessionSearchResult> {
        self.call("session/search", &params)
    }

    /// The text of the newest prompts in a folder, for a prompt history.
    pub fn session_prompts(&self, params: SessionPromptsParams) -> Result<SessionPromptsResult> {
        self.call("session/prompts", &params)
    }

    /// Queues a turn that shortens what the provider remembers, as the prompt `/compact` does. The journal stays.
    pub fn session_compact(&self, params: SessionCompactParams) -> Result<TurnStartResult> {
        self.call("session/compact", &params)
    }

    /// Moves a session to another provider or model, from its next turn.
    pub fn session_switch(&self, params: SessionSwitchParams) -> Result<SessionResult> {
        self.call("session/switch", &params)
    }

    /// Copies a session's finished turns into a new one, and subscribes from its start.
    pub fn session_fork(&self, params: SessionForkParams) -> Result<SessionResult> {
        self.call("session/fork", &params)
    }

    /// Interrupts running and queued turns and stops the provider. Subscriptions stay.
    pub fn session_stop(&self, params: SessionParams) -> Result<()> {
        self.call::<Empty>("session/stop", &params).map(drop)
    }

    /// Stops a session and erases all that the home holds of it. A `conflict` while it has unapplied work.
    pub fn session_delete(&self, params: SessionDeleteParams) -> Result<()> {
        self.call::<Empty>("session/delete", &params).map(drop)
    }

    /// Stops the idle provider and gives the command that opens the conversation in its own terminal UI.
    pub fn session_launch(&self, params: SessionParams) -> Result<SessionLaunchResult> {
        self.call("session/launch", &params)
    }

    /// What has changed in a session's worktree.
    pub fn session_diff(&self, params: SessionParams) -> Result<SessionDiffResult> {
        self.call("session/diff", &params)
    }

    /// A changed file of a worktree, at its start and now, whole.
    pub fn session_file(&self, params: SessionFileParams) -> Result<TurnFileResult> {
        self.call("session/file", &params)
    }

    /// Runs a command in a session's worktree, and in its sandbox if it is isolated.
    pub fn session_check(&self, params: SessionCheckParams) -> Result<SessionCheckResult> {
        self.call("session/check", &params)
    }

    /// Merges a worktree's changes into the workspace, all or none. A `conflict` names the files.
    pub fn session_apply(&self, params: SessionApplyParams) -> Result<SessionApplyResult> {
        self.call("session/apply", &params)
    }

    /// Tokens and cost, summed by day, provider and workspace.
    pub fn usage_read(&self, params: UsageReadParams) -> Result<UsageReadResult> {
        self.call("usage/read", &params)
    }

    /// Queues a prompt and answers once it is on disk. Subscribes the caller and resumes a stopped session.
    pub fn turn_start(&self, params: TurnStartParams) -> Result<TurnStartResult> {
        self.call("turn/start", &params)
    }

    /// Adds a message to the running turn, or queues it where that cannot be done.
    pub fn turn_steer(&self, params: TurnSteerParams) -> Result<TurnSteerResult> {
        self.call("turn/steer", &params)
    }

    /// Ends turns, and the commands that they are running.
    pub fn turn_interrupt(&self, params: TurnInterruptParams) -> Result<()> {
        self.call::<Empty>("turn/interrupt", &params).map(drop)
    }

    /// What a turn changed in the workspace.
    pub fn turn_diff(&self, params: TurnParams) -> Result<TurnDiffResult> {
        self.call("turn/diff", &params)
    }

    /// A changed file before and after a turn, whole.
    pub fn turn_file(&self, params: TurnFileParams) -> Result<TurnFileResult> {
        self.call("turn/file", &params)
    }

    /// Undoes a turn's changes, all or none. A `conflict` if someone else has changed one of its files.
    pub fn turn_revert(&self, params: TurnRevertParams) -> Result<TurnRevertResult> {
        self.call("turn/revert", &params)
    }

    /// Takes back a revert, with the same checks.
    pub fn turn_reapply(&self, params: TurnRevertParams) -> Result<TurnRevertResult> {
        self.call("turn/reapply", &params)
    }

    /// Says that the user has just saved these files, so that no running turn takes the change for its own.
    pub fn workspace_saved(&self, params: WorkspaceSavedParams) -> Result<()> {
        self.call::<Empty>("workspace/saved", &params).map(drop)
    }

    /// Answers an approval. The first answer wins.
    pub fn approval_respond(&self, params: ApprovalRespondParams) -> Result<()> {
        self.call::<Empty>("approval/respond", &params).map(drop)
    }

    /// Answers a call of one of the app's tools.
    pub fn tool_respond(&self, params: ToolRespondParams) -> Result<()> {
        self.call::<Empty>("tool/respond", &params).map(drop)
    }

    /// Follows a session's events. Starts nothing.
    pub fn events_subscribe(&self, params: EventsSubscribeParams) -> Result<EventsSubscribeResult> {
        self.call("events/subscribe", &params)
    }

    /// Stops following a session.
    pub fn events_unsubscribe(&self, params: SessionParams) -> Result<()> {
        self.call::<Empty>("events/unsubscribe", &params).map(drop)
    }

    /// A page of a session's journal, in order.
    pub fn events_read(&self, params: EventsReadParams) -> Result<EventsReadResult> {
        self.call("events/read", &params)
    }

    /// A file that a `file` event announced.
    pub fn file_read(&self, params: FileReadParams) -> Result<FileReadResult> {
        self.call("file/read", &params)
    }
}
