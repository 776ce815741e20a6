"""The frames that Claude Code sends, as far as hostler reads them.

Nearly every field is lenient, because releases differ and one odd field must not cost the end of a turn.
"""

from typing import Annotated, Any, TypeAlias, TypeVar

from hostler.sdk import CamelFrame, Count, Frame, Lenient
from pydantic import AwareDatetime, Field, OnErrorOmit

T = TypeVar("T")

Json: TypeAlias = dict[str, Any]
Text: TypeAlias = Lenient[str]
Flag: TypeAlias = Lenient[bool]
Rows: TypeAlias = Lenient[tuple[OnErrorOmit[T], ...]]
# The upper bound keeps a number of Unix seconds a valid date.
Number: TypeAlias = Lenient[Annotated[float, Field(ge=0, lt=10**11)]]


# Messages


class Tokens(Frame):
    """The usage of one request to the model."""

    input_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    output_tokens: Count = 0


class Part(Frame):
    type: Text = ""
    text: Text = ""
    thinking: Text = ""


class Block(Part):
    """Text, thinking, a `tool_use` or a `tool_result`."""

    id: Text = ""
    name: Text = ""
    input: Lenient[Json] = Field(default_factory=dict)
    tool_use_id: Text = ""
    content: Lenient[str | list[OnErrorOmit[Part]]] = ""
    is_error: Flag = False


class Message(Frame):
    id: Text = ""
    model: Text = ""
    content: Rows[Block] = ()
    usage: Lenient[Tokens] = Field(default_factory=Tokens)


class ApiEvent(Frame):
    type: Text = ""
    delta: Lenient[Part | None] = None
    message: Lenient[Message | None] = None
    usage: Lenient[Tokens | None] = None


class StreamEvent(Frame):
    event: ApiEvent
    parent_tool_use_id: str | None = None


class LocalCommand(Frame):
    """A slash command that Claude Code runs itself."""

    command: Text = ""
    args: Text = ""


class Outcome(Frame):
    kind: Text = ""


class Assistant(Frame):
    message: Message
    timestamp: Lenient[AwareDatetime | None] = None
    uuid: Text = ""
    parent_tool_use_id: Text = ""
    error: Text = ""
    local_command_run: Lenient[LocalCommand | None] = None
    local_command_outcome: Lenient[Outcome] = Field(default_factory=Outcome)


# Tools


class Task(Frame):
    """A step of `TodoWrite`, which has `content`, or of the task tools, which have `subject`."""

    id: Text = ""
    content: Text = ""
    subject: Text = ""
    status: Text = ""


class Option(Frame):
    label: Text = ""
    description: Text = ""


class Question(CamelFrame):
    question: Text = ""
    header: Text = ""
    options: Rows[Option] = ()
    multi_select: Flag = False


class ToolInput(Frame):
    """The arguments of the built-in tools. Each tool has a few of them."""

    command: Text = ""
    description: Text = ""
    file_path: Text = ""
    notebook_path: Text = ""
    url: Text = ""
    path: Text = ""
    pattern: Text = ""
    query: Text = ""
    skill: Text = ""
    isolation: Text = ""
    content: Text = ""
    old_string: Text = ""
    new_string: Text = ""
    replace_all: Flag = False
    plan: Text = ""
    questions: Rows[Question] = ()
    todos: Rows[Task] = ()
    task_id: Text = Field(default="", alias="taskId")
    subject: Text = ""
    status: Text = ""


class Hunk(CamelFrame):
    old_start: int
    old_lines: int
    new_start: int
    new_lines: int
    lines: list[str]


class ToolDetails(CamelFrame):
    type: Text = ""
    original_file: Lenient[str | None] = None
    structured_patch: Rows[Hunk] = ()
    background_task_id: Text = ""
    return_code_interpretation: Text = ""
    is_async: Flag = False
    task: Lenient[Task] = Field(default_factory=Task)
    tasks: Rows[Task] = ()


class PermissionDecision(Frame):
    decision: Text = ""


class ToolEnding(Frame):
    id: Text = ""
    call_ended: Text = ""
    refused_by: Text = ""
    permission_decision: Lenient[PermissionDecision] = Field(default_factory=PermissionDecision)


class User(Frame):
    message: Message
    uuid: Text = ""
    parent_tool_use_id: Text = ""
    tool_use_result: Lenient[ToolDetails] = Field(default_factory=ToolDetails)
    tool_result_meta: Rows[ToolEnding] = ()


class PermissionDenied(Frame):
    tool_use_id: str


# Turns


class CommandLifecycle(Frame):
    command_uuid: str
    state: str


class McpServerStatus(Frame):
    name: str
    status: Text = ""


class Init(Frame):
    session_id: Text = ""
    model: Text = ""
    permission_mode: Text = Field(default="", alias="permissionMode")
    mcp_servers: Rows[McpServerStatus] = ()


class ModelUsage(CamelFrame):
    input_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    output_tokens: Count = 0
    cost_usd: Number = Field(default=0, alias="costUSD")
    cost_basis: Text = ""
    context_window: Count = 0


class Result(Frame):
    subtype: Text = ""
    is_error: Flag = False
    result: Text = ""
    errors: Rows[str] = ()
    terminal_reason: Text = ""
    startup_failure_reason: Text = ""
    api_error_status: Lenient[int | None] = None
    num_turns: Count = 0
    """How many times the model was called."""
    user_message_uuids: Rows[str] = ()
    model_usage: Lenient[dict[str, ModelUsage]] = Field(default_factory=dict, alias="modelUsage")
    """The totals of the whole conversation, by model."""
    model_usage_since_last_result: Lenient[dict[str, ModelUsage] | None] = None
    fast_mode_state: Text = ""
    fast_mode_disabled_reason: Text = ""


class Status(Frame):
    status: Text = ""
    permission_mode: Text = Field(default="", alias="permissionMode")


class ApiRetry(Frame):
    error: Text = ""
    error_status: Lenient[int | None] = None
    retry_delay_ms: Number = 0


class ThinkingTokens(Frame):
    pass


class QuotaWindow(CamelFrame):
    utilization: Number = 0
    resets_at: Number = 0


class RateLimitInfo(CamelFrame):
    status: Text = ""
    resets_at: Number = 0
    unified_windows: Lenient[dict[str, OnErrorOmit[QuotaWindow]]] = Field(default_factory=dict)


class RateLimitEvent(Frame):
    rate_limit_info: RateLimitInfo


class BackgroundTask(Frame):
    task_id: str
    ambient: Flag = False


class BackgroundTasksChanged(Frame):
    tasks: Rows[BackgroundTask] = ()


class TaskStarted(Frame):
    task_id: str
    parent_task_id: Text = ""


class TaskNotification(Frame):
    tool_use_id: Text = ""
    status: Text = ""
    summary: Text = ""
    summary_is_report: Flag = False


class CompactMetadata(Frame):
    post_tokens: Count = 0


class CompactBoundary(Frame):
    compact_metadata: Lenient[CompactMetadata] = Field(default_factory=CompactMetadata)


class ConversationReset(Frame):
    pass


class LocalCommandOutput(Frame):
    content: str


class Announcement(Frame):
    """Something that the terminal UI would show the user."""

    subtype: Text = ""
    content: Text = ""
    text: Text = ""
    prevent_continuation: Flag = False


class HookStarted(Frame):
    hook_event: str


class HookResponse(Frame):
    outcome: Text = ""


class Ignored(Frame):
    """A frame that repeats what others say, or that only a spinner would use."""


_IGNORED = (
    "commands_changed",
    "elicitation_complete",
    "hook_progress",
    "keep_alive",
    "model_refusal_no_fallback",
    "session_state_changed",
    "task_progress",
    "task_updated",
    "tool_progress",
    "tool_use_summary",
)
_MODELS: dict[str, type[Frame]] = {
    "stream_event": StreamEvent,
    "assistant": Assistant,
    "user": User,
    "permission_denied": PermissionDenied,
    "command_lifecycle": CommandLifecycle,
    "init": Init,
    "result": Result,
    "status": Status,
    "api_retry": ApiRetry,
    "thinking_tokens": ThinkingTokens,
    "rate_limit_event": RateLimitEvent,
    "background_tasks_changed": BackgroundTasksChanged,
    "task_started": TaskStarted,
    "task_notification": TaskNotification,
    "compact_boundary": CompactBoundary,
    "conversation_reset": ConversationReset,
    "local_command_output": LocalCommandOutput,
    "hook_started": HookStarted,
    "hook_response": HookResponse,
    **dict.fromkeys(("informational", "notification", "model_fallback", "model_refusal_fallback"), Announcement),
    **dict.fromkeys(_IGNORED, Ignored),
}


def model_of(raw: Json) -> type[Frame] | None:
    name = raw.get("subtype") if raw.get("type") == "system" else raw.get("type")
    return _MODELS.get(name) if isinstance(name, str) else None
