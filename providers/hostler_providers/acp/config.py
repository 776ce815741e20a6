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
    """The id of one of the agent's session modes, such as "plan". Default: the agent's own."""
