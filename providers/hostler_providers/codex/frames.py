"""The notifications and requests that Codex sends, as far as hostler reads them."""

from typing import Annotated, Any, TypeAlias

from hostler.sdk import CamelFrame, Count, Frame, Lenient
from pydantic import AliasGenerator, AliasPath, ConfigDict, Field
from pydantic.alias_generators import to_camel

from .items import Item

Json: TypeAlias = dict[str, Any]

UNWANTED = (
    "account/updated",
    "app/list/updated",
    "hook/started",
    "item/commandExecution/terminalInteraction",
    "item/fileChange/outputDelta",
    "item/fileChange/patchUpdated",
    "remoteControl/status/changed",
    "skills/changed",
    "thread/compacted",
    "thread/goal/cleared",
    "thread/name/updated",
    "thread/readState/changed",
    "thread/settings/updated",
    "thread/started",
    "thread/status/changed",
    "turn/diff/updated",
)
"""Notifications that hostler has no use for. Codex is asked not to send them."""


class Params(Frame):
    """Takes a whole message, and reads the field `item_id` from its `params.itemId`."""

    model_config = ConfigDict(
        alias_generator=AliasGenerator(validation_alias=lambda name: AliasPath("params", to_camel(name))),
        validate_by_name=False,
    )

    thread_id: str | None = None


# Notifications


class Unwanted(Params):
    pass


class Delta(Params):
    item_id: str
    delta: str


class MessageDelta(Delta):
    pass


class ReasoningDelta(Delta):
    pass


class OutputDelta(Delta):
    pass


class ReasoningPartAdded(Params):
    item_id: str


class McpProgress(Params):
    item_id: str
    message: str


class ItemStarted(Params):
    item: Item


class ItemCompleted(Params):
    item: Item
    turn_id: str


class HttpFailure(CamelFrame):
    http_status_code: int | None = None


class Error(CamelFrame):
    message: Lenient[str] = ""
    additional_details: Lenient[str] = ""
    codex_error_info: Lenient[str | dict[str, HttpFailure]] = ""


class Turn(Frame):
    id: Lenient[str] = ""
    status: Lenient[str] = ""
    error: Lenient[Error] = Field(default_factory=Error)


class TurnStarted(Params):
    turn: Turn


class TurnCompleted(Params):
    turn: Lenient[Turn] = Field(default_factory=Turn)


class TurnError(Params):
    error: Error
    will_retry: bool


class Step(Frame):
    step: str
    status: str


class PlanUpdated(Params):
    plan: list[Step]


class Tokens(CamelFrame):
    input_tokens: Count = 0
    cached_input_tokens: Count = 0
    output_tokens: Count = 0
    total_tokens: Count = 0


class TokenUsage(CamelFrame):
    total: Tokens
    last: Tokens
    model_context_window: Count = 0


class TokenUsageUpdated(Params):
    turn_id: str
    token_usage: TokenUsage


class QuotaWindow(CamelFrame):
    used_percent: float
    window_duration_mins: int | None = None
    resets_at: Lenient[Annotated[float, Field(ge=0, lt=10**11)]] = 0


class RateLimits(CamelFrame):
    limit_id: str | None = None
    limit_name: str | None = None
    primary: QuotaWindow | None = None
    secondary: QuotaWindow | None = None


class RateLimitsUpdated(Params):
    rate_limits: RateLimits


class RequestResolved(Params):
    request_id: int | str


class ThreadWarning(Params):
    message: str


class Deprecation(Params):
    summary: str
    details: str | None = None


class ConfigWarning(Deprecation):
    pass


class McpStartupStatus(Params):
    name: str
    status: str
    error: str | None = None


class ModelRerouted(Params):
    from_model: str
    to_model: str


class HookOutput(Frame):
    kind: str
    text: str


class HookRun(CamelFrame):
    event_name: str
    status: str
    entries: list[HookOutput]


class HookCompleted(Params):
    run: HookRun


NOTIFICATIONS: dict[str, type[Params]] = {
    "item/agentMessage/delta": MessageDelta,
    "item/plan/delta": MessageDelta,
    "item/reasoning/summaryTextDelta": ReasoningDelta,
    "item/reasoning/textDelta": ReasoningDelta,
    "item/reasoning/summaryPartAdded": ReasoningPartAdded,
    "item/commandExecution/outputDelta": OutputDelta,
    "item/mcpToolCall/progress": McpProgress,
    "item/started": ItemStarted,
    "item/completed": ItemCompleted,
    "turn/started": TurnStarted,
    "turn/completed": TurnCompleted,
    "turn/plan/updated": PlanUpdated,
    "error": TurnError,
    "thread/tokenUsage/updated": TokenUsageUpdated,
    "account/rateLimits/updated": RateLimitsUpdated,
    "serverRequest/resolved": RequestResolved,
    "warning": ThreadWarning,
    "guardianWarning": ThreadWarning,
    "deprecationNotice": Deprecation,
    "configWarning": ConfigWarning,
    "mcpServer/startupStatus/updated": McpStartupStatus,
    "model/rerouted": ModelRerouted,
    "hook/completed": HookCompleted,
    **dict.fromkeys(UNWANTED, Unwanted),
}


# Requests


class Request(Params):
    """What all requests share. Any JSON object is one, since Codex waits for the reply to each."""

    thread_id: Lenient[str | None] = None
    item_id: Lenient[str | None] = None
    reason: Lenient[str | None] = None
    params: Lenient[Json] = Field(default_factory=dict, validation_alias="params")
    """All of them, to show the user a request that hostler does not know."""


class CommandApproval(Request):
    kind: str = "command"
    command: str | None = None
    cwd: str | None = None
    network_approval_context: Any = None
    additional_permissions: Any = None


class FileChangeApproval(Request):
    grant_root: str | None = None


class PermissionsApproval(Request):
    permissions: Json


class Option(Frame):
    label: str
    description: str | None = None


class Question(Frame):
    id: str
    question: str
    header: str | None = None
    options: list[Option] | None = None


class UserInput(Request):
    questions: list[Question] = Field(min_length=1)


class ElicitationMeta(Frame):
    codex_approval_kind: Lenient[str] = ""
    tool_name: Lenient[str] = ""
    tool_params: Lenient[Json] = Field(default_factory=dict)


class Elicitation(Request):
    server_name: Lenient[str] = ""
    message: Lenient[str] = ""
    title: Lenient[str] = ""
    url: Lenient[str] = ""
    requested_schema: Any = None
    meta: Lenient[ElicitationMeta] = Field(
        default_factory=ElicitationMeta, validation_alias=AliasPath("params", "_meta")
    )


REQUESTS: dict[str, type[Request]] = {
    "item/commandExecution/requestApproval": CommandApproval,
    "item/fileChange/requestApproval": FileChangeApproval,
    "item/permissions/requestApproval": PermissionsApproval,
    "item/tool/requestUserInput": UserInput,
    "mcpServer/elicitation/request": Elicitation,
}
