"""OpenCode's own options."""

from typing import Annotated, Literal

from hostler.sdk import CliConfig, DroppedOnClone, Legacy
from pydantic import Field

_ADVANCED = Field(json_schema_extra={"x-advanced": True})


class OpenCodeConfig(CliConfig):
    type: Literal["opencode"] = "opencode"
    transport: Annotated[Literal["serve", "run"] | None, _ADVANCED] = None
    """`serve` (default) keeps one runtime for the agent's sessions. `run` starts a process for each turn and cannot
    ask for approvals."""
    agent: Annotated[str | None, Legacy("opencode_agent")] = None
    """The OpenCode agent that answers, such as `build` or `plan`."""
    auto: Annotated[bool | None, Legacy()] = None
    """Approve whatever no rule denies."""
    port: Annotated[int | None, Field(ge=0, le=65535), Legacy("opencode_port"), DroppedOnClone(), _ADVANCED] = None
    """The runtime's port on loopback. Default: any free one."""
    small_model: str | None = None
    """The model that writes titles."""
    context_limit: Annotated[int | None, Field(ge=1)] = None
    """The main model's context window, in tokens."""
    output_limit: Annotated[int | None, Field(ge=1)] = None
    """The main model's longest reply, in tokens. It needs `context_limit`. Default: a quarter of that, up to 32000."""
    input_modalities: list[Literal["text", "image", "audio", "video", "pdf"]] | None = None
    """What the main model can read."""
