"""Claude Code's own options."""

from typing import Annotated, Literal

from hostler.sdk import CliConfig, Legacy
from pydantic import Field

PermissionMode = Literal["manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"]

_EMPTY_IS_DEFAULT = Field(json_schema_extra={"x-empty-is-default": True})


class ClaudeConfig(CliConfig):
    type: Literal["claude"] = "claude"
    permission_mode: Annotated[
        PermissionMode | None, Legacy("permission_mode", {"default": "manual", "auto-accept": "acceptEdits"})
    ] = None
    """When Claude asks. Default: `permissions.defaultMode` in your Claude settings, else `manual`."""
    max_turns: Annotated[int | None, Field(ge=0), Legacy("max_turns")] = None
    """The most model calls for one prompt. 0 is no limit."""
    tools: Annotated[list[str] | None, Legacy()] = None
    """The only built-in tools to offer. An empty list offers none. Skills need `Skill`."""
    allowed_tools: Annotated[list[str] | None, Legacy("allowed_tools"), _EMPTY_IS_DEFAULT] = None
    """Permission rules for what runs unasked, such as `Bash(git *)`."""
    disallowed_tools: Annotated[list[str] | None, Legacy("disallowed_tools"), _EMPTY_IS_DEFAULT] = None
    """Permission rules for what never runs."""
    append_system_prompt: Annotated[str | None, Legacy("append_system_prompt")] = None
    """Text that follows the agent's instructions."""
    mcp_config: Annotated[str | None, Legacy("mcp_config")] = None
    """A JSON file of MCP servers, absolute or relative to the workspace."""
    strict_mcp_config: Annotated[bool | None, Legacy()] = None
    """Load only `mcp_config` and the agent's `mcp_servers`."""
    fast_mode: bool | None = None
    """Faster output at a higher price, on the models that have it."""
