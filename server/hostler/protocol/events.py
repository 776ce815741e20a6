"""The one event stream."""

from typing import Annotated, Any, Literal

from pydantic import Field
from typing_extensions import TypeAliasType

from .approvals import ApprovalRequested, ApprovalResolved, PermissionDecided
from .base import OPEN, TAGGED, Model, Seq, Time
from .providers import Capabilities, SlashCommand
from .sessions import SessionParams, SessionStatus
from .tools import ToolRequested, ToolResolved
from .turns import FileChange, Input, TurnError, Usage

ToolKind = TypeAliasType(
    "ToolKind", Annotated[Literal["command", "edit", "read", "search", "mcp", "subagent", "other"], OPEN]
)
ToolStatus = TypeAliasType("ToolStatus", Annotated[Literal["completed", "failed", "denied", "interrupted"], OPEN])
StepStatus = TypeAliasType("StepStatus", Annotated[Literal["pending", "in_progress", "completed"], OPEN])
TurnStatus = TypeAliasType("TurnStatus", Annotated[Literal["completed", "interrupted", "failed"], OPEN])


class StatusChanged(Model):
    """`waiting` means on an approval; `stopped` means that no server runs the session."""

    type: Literal["status_changed"] = "status_changed"
    status: SessionStatus


class ProviderStarted(Model):
    """A provider is ready for prompts."""

    type: Literal["provider_started"] = "provider_started"
    provider: str
    model: str | None = None
    resumed: bool
    commands: list[SlashCommand] | None = None
    models: list[str] | None = None
    """Those on offer, if the CLI names them as it starts."""
    efforts: list[str] | None = None
    """Those that the model takes, if the CLI says."""
    capabilities: Capabilities | None = None
    """Present where its config or handshake makes them differ from `provider/list`."""


class UserMessage(Model):
    """A prompt or a steer, journalled when it is accepted."""

    type: Literal["user_message"] = "user_message"
    input: list[Input]
    output_schema: dict[str, Any] | None = None
    steer: bool | None = None
    """It came by `turn/steer`, even if it was queued as a turn of its own. It waits until its `steer_resolved`."""


class SteerResolved(Model):
    """Exactly one follows each `user_message` that has `steer`, before its turn ends."""

    type: Literal["steer_resolved"] = "steer_resolved"
    seq: int
    """Of that `user_message`."""
    delivered: bool
    """The model was given it. If not, hostler will not give it later, so offer to send it again."""


class TurnStarted(Model):
    """A turn with no `user_message` is work that the provider began by itself."""

    type: Literal["turn_started"] = "turn_started"
    provider: str
    imported: bool | None = None
    """It was held in the CLI itself, and is over. Its events have the time of its prompt, and it cannot be undone."""


class MessageDelta(Model):
    """More of a message."""

    type: Literal["message_delta"] = "message_delta"
    item_id: str
    text: str


class MessageCompleted(Model):
    """A whole message. Its deltas add up to this text."""

    type: Literal["message_completed"] = "message_completed"
    item_id: str
    text: str


class ReasoningDelta(Model):
    """More of the model's reasoning."""

    type: Literal["reasoning_delta"] = "reasoning_delta"
    item_id: str
    text: str


class ReasoningCompleted(Model):
    """A whole piece of reasoning. Its deltas add up to this text."""

    type: Literal["reasoning_completed"] = "reasoning_completed"
    item_id: str
    text: str


class ToolStarted(Model):
    """The agent calls a tool."""

    type: Literal["tool_started"] = "tool_started"
    item_id: str
    kind: ToolKind
    title: str
    input: dict[str, Any] | None = None
    paths: list[str] | None = None
    """The files or folders that it reads or changes."""
    server: str | None = None
    """The MCP server that has the tool."""
    tool: str | None = None
    """The tool's name on that server, or else in the CLI."""
    parent_item_id: str | None = None
    """The subagent call that this one runs under."""
    started_at: Time | None = None
    """The tool did nothing before this time. Absent if the CLI does not say."""


class ToolOutput(Model):
    """More output of a tool. From a command left in the background it has no `turn_id`."""

    type: Literal["tool_output"] = "tool_output"
    item_id: str
    text: str


class ToolCompleted(Model):
    """Exactly one follows each `tool_started`."""

    type: Literal["tool_completed"] = "tool_completed"
    item_id: str
    status: ToolStatus
    output: str | None = None
    exit_code: int | None = None
    changes: list[FileChange] | None = None


class Quota(Model):
    name: str
    used_percent: float
    resets_at: Time | None = None


class LimitsUpdated(Model):
    """How full the context and the account's quotas are. An absent field has not changed."""

    type: Literal["limits_updated"] = "limits_updated"
    context_used: int | None = None
    context_window: int | None = None
    quotas: list[Quota] | None = None


class PlanStep(Model):
    text: str
    status: StepStatus


class PlanUpdated(Model):
    """The whole of the current plan."""

    type: Literal["plan_updated"] = "plan_updated"
    steps: list[PlanStep]


class FileMade(Model):
    """A file made for the user, such as a generated image. `file/read` fetches it."""

    type: Literal["file"] = "file"
    path: str


class Notice(Model):
    """Something that the user should know."""

    type: Literal["notice"] = "notice"
    code: str
    """Among others: `retrying`, `context_lost`, `context_cleared`, `context_rotated`, `context_compacted`,
    `context_omitted`, `provider_switched`, `provider_starting`, `provider_failed`, `mode_delayed`,
    `setting_ignored`, `output_dropped`, `output_rejected`, `git_changed`, `git_disarmed`, `git_not_disarmed`,
    `snapshot_skipped`, `transcript_skipped`, `turn_reverted`, `turn_reapplied`, `worktree_setup`,
    `worktree_applied`."""
    message: str
    detail: str | None = None
    """A program's own words on the cause. Show it folded."""
    reverted_turn_id: str | None = None
    """With `turn_reverted` and `turn_reapplied`: the turn whose changes were undone or applied again."""
    reverted_paths: list[str] | None = None
    """With the same two, if that leaves the turn reverted in part: the first 1,000 of its files that now are."""


class ProviderEvent(Model):
    """A frame that the adapter does not know."""

    type: Literal["provider_event"] = "provider_event"
    provider: str
    payload: dict[str, Any]


class TurnCompleted(Model):
    """Exactly one ends each accepted turn, and is its last event."""

    type: Literal["turn_completed"] = "turn_completed"
    status: TurnStatus
    usage: Usage | None = None
    error: TurnError | None = None
    output: Any = None
    """With `output_schema`: the answer, which hostler has validated."""
    changed_paths: list[str] | None = None
    """The first 1,000 files that it changed in the workspace. `turn/diff` has them all."""


Event = TypeAliasType(
    "Event",
    Annotated[
        StatusChanged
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
        | TurnCompleted,
        TAGGED,
        OPEN,
    ],
)


class SessionEvent(Model):
    """An event in its session's journal."""

    session_id: str
    seq: int
    """From 1, with no gaps."""
    time: Time
    turn_id: str | None = None
    event: Event


class EventsSubscribeParams(SessionParams):
    after_seq: Seq | None = None
    """Default: from now."""


class EventsSubscribeResult(Model):
    last_seq: int


class EventsReadParams(SessionParams):
    after_seq: Seq | None = None
    """The oldest events after this one. Without it: the newest before `before_seq`, or before the end."""
    before_seq: Seq | None = None
    limit: Annotated[int, Field(ge=1)] | None = None
    """Default 1,000. A page holds at most 10,000 events and, past its first event, 4 MiB."""
    deltas: bool | None = None
    """False leaves out the deltas and `tool_output` of finished items."""


class EventsReadResult(Model):
    events: list[SessionEvent]
    has_more: bool
