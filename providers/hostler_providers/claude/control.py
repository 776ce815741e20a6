"""The frames of the control protocol: Claude's requests, and its replies to ours."""

from hostler.sdk import CamelFrame, Frame, Lenient
from pydantic import Field

from .frames import Json, ModelUsage, Rows, Text


class HookInput(Frame):
    """The `input` of a `hook_callback` for `PreToolUse`."""

    tool_name: Text = ""
    tool_input: Lenient[Json] = Field(default_factory=dict)
    tool_use_id: Text = ""
    agent_id: Text = ""
    cwd: Text = ""


class Request(Frame):
    """`can_use_tool` has the first group of fields, and `elicitation` the second."""

    subtype: Text = ""

    tool_name: Text = ""
    input: Lenient[Json] = Field(default_factory=dict)
    tool_use_id: Text = ""
    agent_id: Text = ""
    decision_reason: Text = ""
    decision_reason_type: Text = ""

    mcp_server_name: Text = ""
    message: Text = ""
    url: Text = ""
    requested_schema: Lenient[Json] = Field(default_factory=dict)


class ControlRequest(Frame):
    request_id: Text = ""
    request: Lenient[Request] = Field(default_factory=Request)


class ControlCancelRequest(Frame):
    request_id: Text = ""


class Response(Frame):
    subtype: Text = ""
    request_id: Text = ""
    error: Text = ""
    response: Lenient[Json] = Field(default_factory=dict)
    """The requester parses this as the reply that it expects."""


class ControlResponse(Frame):
    response: Lenient[Response] = Field(default_factory=Response)


class SlashCommand(Frame):
    name: str
    description: Text = ""


class ModelChoice(CamelFrame):
    value: str
    resolved_model: Text = ""
    display_name: Text = ""
    supported_effort_levels: Rows[str] = ()


class InitializeReply(Frame):
    commands: Rows[SlashCommand] = ()
    models: Rows[ModelChoice] = ()
    current_permission_mode: Text = ""
    claude_code_version: Text = ""


class Permissions(CamelFrame):
    default_mode: Text = ""
    deny: Rows[str] = ()
    ask: Rows[str] = ()


class SandboxSettings(CamelFrame):
    fail_if_unavailable: Lenient[bool | None] = None


class Settings(Frame):
    """A `settings.json`, or all of them merged."""

    model: Text = ""
    env: Lenient[Json] = Field(default_factory=dict)
    permissions: Lenient[Permissions] = Field(default_factory=Permissions)
    sandbox: Lenient[SandboxSettings] = Field(default_factory=SandboxSettings)


class Applied(Frame):
    model: Text = ""
    effort: Text = ""


class SettingsError(Frame):
    file: Text = ""
    path: Text = ""
    """The key at fault, if the file is valid JSON."""
    message: Text = ""


class SettingsReply(Frame):
    effective: Lenient[Settings] = Field(default_factory=Settings)
    applied: Lenient[Applied] = Field(default_factory=Applied)
    errors: Rows[SettingsError] = ()


class SessionUsage(Frame):
    model_usage: Lenient[dict[str, ModelUsage]] = Field(default_factory=dict)


class UsageReply(Frame):
    session: Lenient[SessionUsage] = Field(default_factory=SessionUsage)
