"""The `provider_config` of any ACP agent."""

from typing import Literal

from hostler.sdk import Config
from pydantic import Field


class AcpConfig(Config):
    """Any agent that speaks version 1 of the Agent Client Protocol on stdio."""

    type: Literal["acp"] = "acp"
    command: list[str] | None = Field(default=None, min_length=1)
    """The program and its arguments, such as ["opencode", "acp"]. No shell reads it."""
    mode: str | None = None
    """The id of one of the agent's session modes, such as "plan". Default: its own, unless a model approves in that."""
    api_key_env: str | None = None
    """Under isolation: the variable from which the agent reads its API key. It gets a placeholder there."""
    base_url_env: str | None = None
    """Under isolation: the variable from which the agent reads its API's URL. It gets the gateway's there."""
    silence_seconds: int | None = Field(default=None, ge=1, le=86_400)
    """A turn fails when the agent says nothing for this long while no tool or approval is open. Default: no limit."""
