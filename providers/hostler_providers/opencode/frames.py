"""What OpenCode sends, as typed values: the parts of a message, the events of `serve` and the lines of `run`."""

from typing import Annotated, Any, Literal, TypeAlias

from hostler import protocol as p
from hostler.sdk import Count, Frame, Lenient
from pydantic import AliasPath, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

Json: TypeAlias = dict[str, Any]
Timestamp: TypeAlias = Lenient[Annotated[float, Field(ge=0, lt=1e14)]]
"""In Unix milliseconds."""


class Model(Frame):
    """OpenCode spells `session_id` as `sessionID`."""

    model_config = ConfigDict(alias_generator=lambda name: to_camel(name).replace("Id", "ID"))


class ConfigIssue(Model):
    path: list[str | int] = Field(default=[])
    message: str


class ErrorData(Model):
    message: Lenient[str] = ""
    status_code: Lenient[int | None] = None
    response_headers: Lenient[dict[str, str]] = Field(default={})
    path: Lenient[str] = ""
    issues: Lenient[list[ConfigIssue]] = Field(default=[])


class Error(Model):
    name: Lenient[str] = "Error"
    data: Lenient[ErrorData] = Field(default_factory=ErrorData)
    message: Lenient[str] = ""
    """Some HTTP errors have this in place of `data`."""


class PatchedFile(Model):
    file_path: str
    move_path: str | None = None
    type: str
    patch: str


class Metadata(Model):
    """Of a tool call or a permission request. Each tool sets a few of these."""

    command: Lenient[str] = ""
    output: Lenient[str] = ""
    exit: Lenient[int | None] = None
    interrupted: Lenient[bool] = False
    exists: Lenient[bool] = True
    filepath: Lenient[str] = ""
    diffed_file: Lenient[str] = Field(default="", validation_alias=AliasPath("filediff", "file"))
    diff: Lenient[str] = ""
    files: Lenient[list[PatchedFile]] = Field(default=[])
    subagent_session_id: Lenient[str] = Field(default="", alias="sessionId")


class ToolState(Model):
    status: Literal["pending", "running", "completed", "error"]
    input: Lenient[Json] = Field(default={})
    metadata: Lenient[Metadata] = Field(default_factory=Metadata)
    output: Lenient[str] = ""
    error: Lenient[str] = ""
    start_ms: Timestamp = Field(default=0, validation_alias=AliasPath("time", "start"))
    """OpenCode sets this again whenever a command prints."""


class Todo(Model):
    content: str
    status: str


class TodoInput(Model):
    todos: list[Todo]


class _Part(Model):
    id: str
    message_id: str


class TextPart(_Part):
    type: Literal["text", "reasoning"]
    text: str
    synthetic: Lenient[bool] = False
    start_ms: Timestamp = Field(default=0, validation_alias=AliasPath("time", "start"))
    end_ms: Timestamp = Field(default=0, validation_alias=AliasPath("time", "end"))


class ToolPart(_Part):
    type: Literal["tool"]
    session_id: str
    call_id: str
    tool: str
    state: ToolState


class StepStart(_Part):
    type: Literal["step-start"]


class Tokens(Model):
    """`input` leaves out the cache, and `output` leaves out reasoning."""

    input: Count = 0
    output: Count = 0
    reasoning: Count = 0
    cache_read: Count = Field(default=0, validation_alias=AliasPath("cache", "read"))
    cache_write: Count = Field(default=0, validation_alias=AliasPath("cache", "write"))


class StepFinish(_Part):
    type: Literal["step-finish"]
    reason: Lenient[str] = ""
    tokens: Tokens
    cost: Lenient[Annotated[float, Field(ge=0)]] = 0


class IgnoredPart(_Part):
    type: Literal["agent", "compaction", "file", "patch", "retry", "snapshot", "subtask"]


Part: TypeAlias = Annotated[TextPart | ToolPart | StepStart | StepFinish | IgnoredPart, Field(discriminator="type")]


class Envelope(Model):
    """What routes an event to a session."""

    type: str
    session_id: Lenient[str] = Field(default="", validation_alias=AliasPath("properties", "sessionID"))
    parent_id: Lenient[str] = Field(default="", validation_alias=AliasPath("properties", "info", "parentID"))


class Event(Model):
    """An event's fields are under its `properties`."""

    session_id: str = ""

    @model_validator(mode="before")
    @classmethod
    def _properties(cls, raw: Json) -> object:
        return raw.get("properties")


class PartDelta(Event):
    part_id: str
    delta: str


class PartUpdated(Event):
    part: Part


class Message(Model):
    id: str
    role: Literal["user", "assistant"]
    agent: Lenient[str] = ""
    parent_id: Lenient[str] = ""
    summary: Lenient[bool] = False
    created_ms: int = Field(validation_alias=AliasPath("time", "created"))
    completed_ms: Timestamp = Field(default=0, validation_alias=AliasPath("time", "completed"))


class MessageUpdated(Event):
    info: Message


class Request(Event):
    """OpenCode waits for a reply, so all but the id is lenient."""

    id: str
    call_id: Lenient[str] = Field(default="", validation_alias=AliasPath("tool", "callID"))


class PermissionAsked(Request):
    permission: Lenient[str] = "permission"
    patterns: Lenient[list[str]] = Field(default=[])
    metadata: Lenient[Metadata] = Field(default_factory=Metadata)


class HeldCall(Request):
    """From plugin.js: a call that waits at the gate."""

    name: str
    input: Json
    mentioned: list[str]
    """The files that a subagent's task names as `@path`, which OpenCode reads for it."""


class Question(Model):
    question: str
    header: str | None = None
    options: list[p.QuestionOption]
    multiple: bool | None = None


class QuestionAsked(Request):
    questions: Lenient[list[Question]] = Field(default=[])


class RequestSettled(Event):
    request_id: str


class Status(Model):
    type: str
    message: Lenient[str] = "The model call failed."
    next_try_ms: Timestamp = Field(default=0, alias="next")


class SessionStatus(Event):
    status: Status


class SessionCreated(Event):
    pass


class SessionCompacted(Event):
    pass


class SessionError(Event):
    error: Lenient[Error] = Field(default_factory=Error)


EVENTS: dict[str, type[Event]] = {
    "message.part.delta": PartDelta,
    "message.part.updated": PartUpdated,
    "message.updated": MessageUpdated,
    "permission.asked": PermissionAsked,
    "permission.replied": RequestSettled,
    "question.asked": QuestionAsked,
    "question.rejected": RequestSettled,
    "question.replied": RequestSettled,
    "session.compacted": SessionCompacted,
    "session.created": SessionCreated,
    "session.error": SessionError,
    "session.status": SessionStatus,
}


class OutputLine(Model):
    session_id: str
    timestamp: Annotated[int, Field(ge=0, lt=10**14)]


class PartLine(OutputLine):
    part: Part


class ErrorLine(OutputLine):
    error: Lenient[Error] = Field(default_factory=Error)


class ModelAnswering(Model):
    pass


RUN_LINES: dict[str, type[Model]] = {
    **dict.fromkeys(("step_start", "step_finish", "text", "reasoning", "tool_use"), PartLine),
    "error": ErrorLine,
    # plugin.js prints these.
    "message.part.updated": PartUpdated,
    "session.status": SessionStatus,
    "hostler.answering": ModelAnswering,
}
