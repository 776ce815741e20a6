"""The one method table. Dispatch, the schema, the clients and the reference all come from it."""

from collections.abc import Awaitable, Callable
from typing import Any, Generic, ParamSpec, Self, TypeVar, cast, overload

from . import agents, approvals, events, history, lifecycle, providers, sessions, status, tools, turns, undo, worktrees
from .base import Empty, Model

P = ParamSpec("P")
A = TypeVar("A", bound=Model)
R = TypeVar("R", bound=Model)


class Method(Generic[P, A, R]):
    """A row of the table. On an instance of `Methods` it is a typed call that takes the params as keywords."""

    def __init__(self, name: str, params: Callable[P, A], result: type[R], summary: str) -> None:
        self.name = name
        self.params = cast(type[A], params)
        self.result = result
        self.summary = summary

    def __set_name__(self, owner: type, attribute: str) -> None:
        self.attribute = attribute

    @overload
    def __get__(self, caller: None, owner: type) -> Self: ...

    @overload
    def __get__(self, caller: "Methods", owner: type) -> Callable[P, Awaitable[R]]: ...

    def __get__(self, caller: "Methods | None", owner: type) -> Self | Callable[P, Awaitable[R]]:
        if caller is None:
            return self
        return lambda *_, **params: caller.call(self, self.params.model_validate(params, extra="forbid"))


class Methods:
    async def call(self, method: Method[Any, Any, R], params: Model) -> R:
        raise NotImplementedError

    initialize = Method(
        "initialize", lifecycle.InitializeParams, lifecycle.InitializeResult, "Opens the connection. First, and once."
    )
    shutdown = Method("shutdown", Empty, Empty, "Interrupts this server's turns, stops its providers and exits.")

    provider_list = Method(
        "provider/list",
        providers.ProviderListParams,
        providers.ProviderListResult,
        "Every registered provider: whether it can run, what it can do, and its config form.",
    )
    provider_models = Method(
        "provider/models", providers.ProviderModelsParams, providers.ProviderModelsResult, "A provider's models."
    )
    provider_sessions = Method(
        "provider/sessions",
        history.ProviderSessionsParams,
        history.ProviderSessionsResult,
        "A page of the conversations that a CLI keeps, newest first. Changes nothing and calls no model.",
    )

    settings_read = Method("settings/read", Empty, agents.Settings, "The settings of the home.")
    settings_update = Method(
        "settings/update", agents.SettingsUpdateParams, agents.SettingsUpdateResult, "Saves the default provider."
    )

    agent_create = Method("agent/create", agents.ConfigParams, agents.AgentResult, "Creates an agent.")
    agent_list = Method("agent/list", Empty, agents.AgentListResult, "Every agent, oldest first.")
    agent_find = Method(
        "agent/find", agents.AgentFindParams, agents.AgentResult, "An agent by what a person types, or a folder's own."
    )
    agent_delete = Method(
        "agent/delete",
        agents.AgentDeleteParams,
        Empty,
        "Deletes an agent with its sessions and memory, never a workspace. A `conflict` while one of its turns runs.",
    )
    agent_clone = Method(
        "agent/clone",
        agents.AgentCloneParams,
        agents.AgentResult,
        "Copies an agent, without what ties it to a conversation.",
    )
    config_read = Method("config/read", agents.AgentParams, agents.AgentResult, "An agent's config.")
    config_update = Method(
        "config/update",
        agents.ConfigUpdateParams,
        agents.AgentResult,
        "Patches an agent's config. It is saved at once and applies from the next turn.",
    )
    config_validate = Method(
        "config/validate", agents.ConfigParams, agents.ConfigValidateResult, "Checks a config and stores nothing."
    )
    config_import = Method(
        "config/import", agents.ConfigImportParams, agents.ConfigImportResult, "Imports the agents of a Wardian file."
    )
    config_export = Method(
        "config/export", agents.ConfigExportParams, agents.ConfigExportResult, "Agents in Wardian's format."
    )
    context_preview = Method(
        "context/preview",
        agents.AgentParams,
        agents.ContextPreviewResult,
        "Exactly what the agent's provider is given, where each part came from, and what is left out.",
    )

    session_spawn = Method(
        "session/spawn",
        sessions.SessionSpawnParams,
        sessions.SessionResult,
        "Begins a session, subscribes from its start and warms its provider. The workspace is taken as trusted.",
    )
    session_resume = Method(
        "session/resume",
        sessions.SessionResumeParams,
        sessions.SessionReadResult,
        "Subscribes to a session, warms its provider and runs its queued turns.",
    )
    session_read = Method(
        "session/read", sessions.SessionParams, sessions.SessionReadResult, "A session as it stands. Starts nothing."
    )
    session_status = Method(
        "session/status",
        sessions.SessionParams,
        status.SessionStatusResult,
        "What a status line shows: provider, model, effort, mode, context, quotas and cost. Starts nothing.",
    )
    session_commands = Method(
        "session/commands",
        sessions.SessionParams,
        status.SessionCommandsResult,
        "What completes after a slash: hostler's commands, skills and the provider's own. Starts nothing.",
    )
    session_readable = Method(
        "session/readable",
        sessions.SessionReadableParams,
        sessions.SessionReadableResult,
        "Those of these paths that are in the session's folder, and that its permissions let it read unasked.",
    )
    session_rename = Method(
        "session/rename", sessions.SessionRenameParams, sessions.SessionResult, "Sets a session's title."
    )
    session_update = Method(
        "session/update",
        sessions.SessionUpdateParams,
        sessions.SessionResult,
        "Changes a session's own settings. A new mode or rule holds at once, and the rest from the next turn.",
    )
    session_list = Method(
        "session/list", sessions.SessionListParams, sessions.SessionListResult, "A page of sessions, newest first."
    )
    session_search = Method(
        "session/search",
        history.SessionSearchParams,
        history.SessionSearchResult,
        "A page of the titles, prompts, answers, commands and paths that have the words.",
    )
    session_prompts = Method(
        "session/prompts",
        history.SessionPromptsParams,
        history.SessionPromptsResult,
        "The text of the newest prompts in a folder, for a prompt history.",
    )
    session_compact = Method(
        "session/compact",
        sessions.SessionCompactParams,
        turns.TurnStartResult,
        "Queues a turn that shortens what the provider remembers, as the prompt `/compact` does. The journal stays.",
    )
    session_switch = Method(
        "session/switch",
        sessions.SessionSwitchParams,
        sessions.SessionResult,
        "Moves a session to another provider or model, from its next turn.",
    )
    session_fork = Method(
        "session/fork",
        sessions.SessionForkParams,
        sessions.SessionResult,
        "Copies a session's finished turns into a new one, and subscribes from its start.",
    )
    session_stop = Method(
        "session/stop",
        sessions.SessionParams,
        Empty,
        "Interrupts running and queued turns and stops the provider. Subscriptions stay.",
    )
    session_delete = Method(
        "session/delete",
        sessions.SessionDeleteParams,
        Empty,
        "Stops a session and erases all that the home holds of it. A `conflict` while it has unapplied work.",
    )
    session_launch = Method(
        "session/launch",
        sessions.SessionParams,
        sessions.SessionLaunchResult,
        "Stops the idle provider and gives the command that opens the conversation in its own terminal UI.",
    )
    session_diff = Method(
        "session/diff", sessions.SessionParams, worktrees.SessionDiffResult, "What has changed in a session's worktree."
    )
    session_file = Method(
        "session/file",
        worktrees.SessionFileParams,
        undo.TurnFileResult,
        "A changed file of a worktree, at its start and now, whole.",
    )
    session_check = Method(
        "session/check",
        worktrees.SessionCheckParams,
        worktrees.SessionCheckResult,
        "Runs a command in a session's worktree, and in its sandbox if it is isolated.",
    )
    session_apply = Method(
        "session/apply",
        worktrees.SessionApplyParams,
        worktrees.SessionApplyResult,
        "Merges a worktree's changes into the workspace, all or none. A `conflict` names the files.",
    )
    usage_read = Method(
        "usage/read",
        history.UsageReadParams,
        history.UsageReadResult,
        "Tokens and cost, summed by day, provider and workspace.",
    )

    turn_start = Method(
        "turn/start",
        turns.TurnStartParams,
        turns.TurnStartResult,
        "Queues a prompt and answers once it is on disk. Subscribes the caller and resumes a stopped session.",
    )
    turn_steer = Method(
        "turn/steer",
        turns.TurnSteerParams,
        turns.TurnSteerResult,
        "Adds a message to the running turn, or queues it where that cannot be done.",
    )
    turn_interrupt = Method(
        "turn/interrupt", turns.TurnInterruptParams, Empty, "Ends turns, and the commands that they are running."
    )
    turn_diff = Method("turn/diff", undo.TurnParams, undo.TurnDiffResult, "What a turn changed in the workspace.")
    turn_file = Method(
        "turn/file", undo.TurnFileParams, undo.TurnFileResult, "A changed file before and after a turn, whole."
    )
    turn_revert = Method(
        "turn/revert",
        undo.TurnRevertParams,
        undo.TurnRevertResult,
        "Undoes a turn's changes, all or none. A `conflict` if someone else has changed one of its files.",
    )
    turn_reapply = Method(
        "turn/reapply", undo.TurnRevertParams, undo.TurnRevertResult, "Takes back a revert, with the same checks."
    )
    workspace_saved = Method(
        "workspace/saved",
        undo.WorkspaceSavedParams,
        Empty,
        "Says that the user has just saved these files, so that no running turn takes the change for its own.",
    )
    approval_respond = Method(
        "approval/respond", approvals.ApprovalRespondParams, Empty, "Answers an approval. The first answer wins."
    )
    tool_respond = Method("tool/respond", tools.ToolRespondParams, Empty, "Answers a call of one of the app's tools.")

    events_subscribe = Method(
        "events/subscribe",
        events.EventsSubscribeParams,
        events.EventsSubscribeResult,
        "Follows a session's events. Starts nothing.",
    )
    events_unsubscribe = Method("events/unsubscribe", sessions.SessionParams, Empty, "Stops following a session.")
    events_read = Method(
        "events/read", events.EventsReadParams, events.EventsReadResult, "A page of a session's journal, in order."
    )
    file_read = Method(
        "file/read", sessions.FileReadParams, sessions.FileReadResult, "A file that a `file` event announced."
    )


METHODS: dict[str, Method[Any, Any, Any]] = {row.name: row for row in vars(Methods).values() if isinstance(row, Method)}

NOTIFICATIONS: dict[str, type[Model]] = {
    "session/event": events.SessionEvent,
    "agent/changed": agents.AgentChanged,
    "session/changed": sessions.SessionChanged,
}
