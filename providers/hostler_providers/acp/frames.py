"""The frames of ACP version 1, and the extensions of it that hostler reads.

Most fields are lenient, because a request needs its reply and a turn needs its end, whatever else is wrong with them.
"""

from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from hostler.sdk import CamelFrame, Count, Frame, Lenient
from pydantic import AliasChoices, AliasPath, ConfigDict, Field, OnErrorOmit, StrictInt

T = TypeVar("T")

Json: TypeAlias = dict[str, Any]
Text: TypeAlias = Lenient[str]
Rows: TypeAlias = Lenient[tuple[OnErrorOmit[T], ...]]
"""A list without its rows of another shape."""
Feature: TypeAlias = Lenient[bool | Json]
"""Older capabilities are booleans. Newer ones are objects, which may be empty."""


def at(*path: str, default: object = None) -> Any:
    """A field whose value lies deeper in the frame."""
    return Field(default=default, validation_alias=AliasPath(*path))


# The handshake


class AuthMethod(CamelFrame):
    id: str
    name: Text = ""
    description: Text = ""


class Hello(CamelFrame):
    """The answer to `initialize`."""

    protocol_version: Lenient[int | str | None] = None
    name: Text = at("agentInfo", "name", default="")
    auth_methods: Rows[AuthMethod] = ()
    loads: Feature = at("agentCapabilities", "loadSession", default=False)
    images: Feature = at("agentCapabilities", "promptCapabilities", "image", default=False)
    http_mcp: Feature = at("agentCapabilities", "mcpCapabilities", "http", default=False)
    resumes: Feature = at("agentCapabilities", "sessionCapabilities", "resume", default=False)
    lists: Feature = at("agentCapabilities", "sessionCapabilities", "list", default=False)
    directories: Feature = at("agentCapabilities", "sessionCapabilities", "additionalDirectories", default=False)


class Choice(CamelFrame):
    """A value of a config option, a mode or a model. With `options` it is a group of values."""

    value: Text = Field(default="", validation_alias=AliasChoices("value", "modelId", "id"))
    options: Rows["Choice"] = ()


class ConfigOption(CamelFrame):
    id: str
    category: Text = ""
    current_value: Text = ""
    options: Rows[Choice] = ()


class Choices(CamelFrame):
    """The `modes` or `models` that came before config options."""

    current: Text = Field(default="", validation_alias=AliasChoices("currentModeId", "currentModelId"))
    available: Rows[Choice] = Field(default=(), validation_alias=AliasChoices("availableModes", "availableModels"))


class SessionState(CamelFrame):
    """The answer to opening a session, or to setting one of its options."""

    session_id: Text = ""
    config_options: Rows[ConfigOption] = ()
    modes: Lenient[Choices | None] = None
    models: Lenient[Choices | None] = None


class ListedSession(CamelFrame):
    session_id: str
    cwd: Text = ""
    title: Text = ""
    updated_at: Text = ""


class SessionPage(CamelFrame):
    sessions: Rows[ListedSession] = ()
    next_cursor: Text = ""


# Tool calls


class Block(CamelFrame):
    """A content block."""

    type: Text = ""
    text: Text = ""
    name: Text = ""
    uri: Text = ""
    resource_text: Text = at("resource", "text", default="")

    @property
    def as_text(self) -> str:
        """Images and audio have none."""
        return f"[{self.name}]({self.uri})" if self.type == "resource_link" else self.text or self.resource_text


class ToolContent(CamelFrame):
    """A block, a diff or a terminal."""

    type: str
    content: Lenient[Block | None] = None
    path: Text = ""
    old_text: Lenient[str | None] = None
    new_text: Text = ""


class Location(CamelFrame):
    path: Text = ""


class RawOutput(CamelFrame):
    """ACP leaves its shape to the agent. These are the places that agents use."""

    output: Text = Field(default="", validation_alias=AliasChoices("output", "message", AliasPath("error", "message")))
    mcp_content: Rows[Block] = at("result", "content", default=())
    exit_code: Lenient[StrictInt | None] = Field(
        default=None, validation_alias=AliasChoices("exit_code", "exitCode", AliasPath("metadata", "exit"))
    )


class CodexMcpCall(Frame):
    server: Lenient[str | None] = None
    tool: Lenient[str | None] = None
    arguments: Lenient[Json | None] = None


class QwenOption(Frame):
    label: str
    description: Text = ""


class QwenQuestion(CamelFrame):
    question: str
    header: Text = ""
    options: Rows[QwenOption] = ()
    multi_select: Lenient[bool] = False


class ToolMeta(Frame):
    """Unknown keys are kept, because they can be all that tells two calls apart."""

    model_config = ConfigDict(extra="allow")

    output: Text = Field(
        default="",
        validation_alias=AliasChoices(AliasPath("terminal_output_delta", "data"), AliasPath("terminal_output", "data")),
    )
    exit_code: Lenient[StrictInt | None] = at("terminal_exit", "exit_code")
    is_mcp_tool_call: Lenient[bool] = False
    """codex-acp then has the server, the tool and its arguments in the raw input."""
    qwen_tool: Text = at("toolName", default="")
    gemini_server: Text = at("gemini-cli", "mcp", "server_name", default="")
    gemini_tool: Text = at("gemini-cli", "mcp", "tool_name", default="")
    questions: Rows[QwenQuestion] = at("qwenQuestions", default=())


class ToolCall(CamelFrame):
    """What is new about a call. A field that is None keeps its earlier value."""

    tool_call_id: Text = ""
    name: Lenient[str | None] = None
    title: Lenient[str | None] = None
    kind: Lenient[str | None] = None
    status: Lenient[str | None] = None
    content: Lenient[tuple[OnErrorOmit[ToolContent], ...] | None] = None
    locations: Lenient[tuple[OnErrorOmit[Location], ...] | None] = None
    raw_input: Lenient[Json | None] = None
    raw_output: Lenient[str | RawOutput | None] = None
    meta: Lenient[ToolMeta | None] = at("_meta")


# Updates


class Tokens(CamelFrame):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cached_read_tokens: Count = 0
    cached_write_tokens: Count = 0
    thought_tokens: Count = 0
    total_tokens: Count = 0


class Chunk(CamelFrame):
    session_update: Literal["agent_message_chunk", "agent_thought_chunk"]
    content: Block
    message_id: Text = ""
    usage: Lenient[Tokens | None] = at("_meta", "usage")
    """Qwen Code gives each model call's tokens here, and none with the prompt's answer."""


class ToolUpdate(ToolCall):
    session_update: Literal["tool_call", "tool_call_update"]
    tool_call_id: str = Field(min_length=1)


class PlanEntry(Frame):
    content: str
    status: Text = ""


class PlanUpdate(CamelFrame):
    session_update: Literal["plan"]
    entries: Rows[PlanEntry] = ()


class UsageUpdate(CamelFrame):
    session_update: Literal["usage_update"]
    used: Count = 0
    size: Count = 0
    cost: Lenient[Annotated[float, Field(ge=0, lt=1e9)] | None] = at("cost", "amount")
    currency: Text = at("cost", "currency", default="")


class ModeUpdate(CamelFrame):
    session_update: Literal["current_mode_update"]
    current_mode_id: str


class Command(Frame):
    name: str = Field(min_length=1)
    description: Text = ""
    input: Lenient[Json | None] = None
    """Present if it takes words after its name."""


class CommandsUpdate(CamelFrame):
    session_update: Literal["available_commands_update"]
    available_commands: Rows[Command] = ()


class NoticeUpdate(CamelFrame):
    session_update: Literal["notice"]
    title: str
    description: Text = ""


class CodexError(CamelFrame):
    message: str
    additional_details: Text = ""
    will_retry: Lenient[bool] = False


class InfoUpdate(CamelFrame):
    session_update: Literal["session_info_update"]
    codex_status: Text = at("_meta", "codex", "threadStatus", "type", default="")
    codex_error: Lenient[CodexError | None] = at("_meta", "codex", "error")


class UserChunk(CamelFrame):
    session_update: Literal["user_message_chunk"]
    content: Lenient[Block] = Field(default_factory=Block)
    message_id: Text = ""
    audience: Rows[str] = at("content", "annotations", "audience", default=())
    """Text for the assistant alone is not the user's: the agent has added it."""


class UnusedUpdate(CamelFrame):
    session_update: Literal["config_option_update"]


TurnUpdate: TypeAlias = Chunk | ToolUpdate | PlanUpdate
Update: TypeAlias = (
    TurnUpdate | UsageUpdate | ModeUpdate | CommandsUpdate | NoticeUpdate | InfoUpdate | UserChunk | UnusedUpdate
)


class ClaudeRetry(Frame):
    subtype: Literal["api_retry"]
    attempt: Count = 0
    retry_delay_ms: Lenient[Annotated[float, Field(ge=0)]] = 0
    error_status: Lenient[int | None] = None
    error: Text = ""


class Notification(Frame):
    session_id: Text = at("params", "sessionId", default="")


class SessionUpdate(Notification):
    update: Update = Field(validation_alias=AliasPath("params", "update"), discriminator="session_update")


class ClaudeMessage(Notification):
    message: ClaudeRetry = Field(validation_alias=AliasPath("params", "message"))


NOTIFICATIONS: dict[str, type[Notification]] = {"session/update": SessionUpdate, "_claude/sdkMessage": ClaudeMessage}


# Requests and answers


class Envelope(Frame):
    """What the reader needs to route any frame."""

    id: Lenient[int | str | None] = None
    method: Text = ""
    withdrawn_id: Lenient[int | str | None] = at("params", "requestId")


class PermissionOption(CamelFrame):
    option_id: str
    kind: str


class PermissionRequest(CamelFrame):
    tool_call: Lenient[ToolCall] = Field(default_factory=ToolCall)
    options: Rows[PermissionOption] = ()


class FormRequest(CamelFrame):
    """The params of `elicitation/create`."""

    mode: Literal["form"] = "form"
    message: Text = ""
    tool_call_id: Text = ""
    fields: Lenient[dict[str, Json]] = at("requestedSchema", "properties", default={})


class PromptResult(CamelFrame):
    stop_reason: Text = ""
    usage: Lenient[Tokens | None] = None


class ErrorData(CamelFrame):
    details: Text = Field(default="", validation_alias=AliasChoices("details", "message"))
    error_kind: Text = ""
    """claude-agent-acp names the cause here."""


class ApiErrorBody(Frame):
    """A model API's error, which some agents pass on as their message."""

    message: Text = at("error", "message", default="")
    status: Count = at("error", "code", default=0)


F = TypeVar("F", bound=Frame)


def read(model: type[F], raw: object) -> F:
    """For a model whose fields are all lenient. Anything but an object counts as an empty one."""
    return model.model_validate(raw if isinstance(raw, dict) else {})
