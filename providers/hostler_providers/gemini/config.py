"""Gemini CLI's `provider_config`."""

from typing import Annotated, Literal

from hostler.sdk import CliConfig, Legacy
from pydantic import Field

ApprovalMode = Literal["default", "auto_edit", "yolo", "plan"]

_ADVANCED = Field(json_schema_extra={"x-advanced": True})
_EMPTY_IS_DEFAULT = Field(json_schema_extra={"x-empty-is-default": True})


class GeminiConfig(CliConfig):
    """Gemini CLI's own options."""

    type: Literal["gemini"] = "gemini"
    approval_mode: Annotated[ApprovalMode | None, Legacy("approval_mode")] = None
    """What runs unasked: nothing that writes (`default`), edits in the workspace, or everything. `plan` only reads."""
    yolo: Annotated[bool | None, Legacy("yolo"), _ADVANCED] = None
    """The same as `approval_mode` `yolo`, if that is unset."""
    policy: Annotated[list[str] | None, Legacy("policy"), _EMPTY_IS_DEFAULT] = None
    """Policy files or folders, beside the user's own."""
    admin_policy: Annotated[list[str] | None, Legacy(), _EMPTY_IS_DEFAULT] = None
    """Policy files or folders that outrank all others."""
    allowed_mcp_server_names: Annotated[list[str] | None, Legacy("allowed_mcp_server_names"), _EMPTY_IS_DEFAULT] = None
    """The only MCP servers to load. Their tools run unasked. Default: all servers, and their tools ask."""
    extensions: Annotated[list[str] | None, Legacy("extensions"), _EMPTY_IS_DEFAULT] = None
    """The only extensions to load. Default: all."""
    skipped_hooks: Annotated[list[str] | None, _EMPTY_IS_DEFAULT] = None
    """Hooks to start without, by name. Any other `BeforeTool` or `AfterTool` hook stops the start."""
    sandbox: Annotated[bool | None, Legacy("sandbox"), _ADVANCED] = None
    """Gemini's own sandbox cannot carry ACP, so with this set the agent starts only under `isolation`."""
    screen_reader: Annotated[bool | None, Legacy("screen_reader"), _ADVANCED] = None
    """Screen reader mode in Gemini's terminal UI."""
    experimental_acp: Annotated[bool | None, Legacy("experimental_acp"), _ADVANCED] = None
    """Kept for Wardian's files. hostler always uses ACP."""
    output_format: Annotated[Literal["text", "json", "stream-json"] | None, Legacy("output_format"), _ADVANCED] = None
    """Kept for Wardian's files. It has no effect."""

    @property
    def mode(self) -> ApprovalMode | None:
        return self.approval_mode or ("yolo" if self.yolo else None)
