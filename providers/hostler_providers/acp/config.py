"""The `provider_config` of any ACP agent."""

from typing import Annotated, Literal

from hostler.sdk import Config
from pydantic import Field

_ADVANCED = Field(json_schema_extra={"x-advanced": True})


class AcpConfig(Config):
    """Any agent that speaks version 1 of the Agent Client Protocol on stdio."""

    type: Literal["acp"] = "acp"
    command: list[str] | None = Field(
        default=None, min_length=1, examples=[["opencode", "acp"]], json_schema_extra={"x-arguments": True}
    )
    """The program and its arguments, one item each, such as `opencode` and `acp`. No shell reads it."""
    mode: str | None = None
    """The id of one of the agent's session modes, such as "plan". Default: its own, unless a model approves in that."""
    api_key_env: Annotated[str | None, _ADVANCED] = None
    """Under isolation: the variable from which the agent reads its API key. It gets a placeholder there."""
    base_url_env: Annotated[str | None, _ADVANCED] = None
    """Under isolation: the variable from which the agent reads its API's URL. It gets the gateway's there."""
    silence_seconds: Annotated[int | None, Field(ge=1, le=86_400), _ADVANCED] = None
    """A turn fails when the agent says nothing for this long while no tool or approval is open. Default: no limit."""
