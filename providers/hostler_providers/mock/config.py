"""The mock's options."""

from typing import Annotated, Literal

from hostler.sdk import Config, Legacy
from pydantic import Field

_WARDIAN_SCENARIOS = {"basic": "echo", "action_needed": "approval", "failure": "rate_limit"}


class MockConfig(Config):
    type: Literal["mock"] = "mock"
    scenario: Annotated[
        Literal["echo", "approval", "rate_limit", "tour"] | None, Legacy(spellings=_WARDIAN_SCENARIOS)
    ] = None
    """`echo` (the default) repeats the prompt, `approval` asks once, `rate_limit` fails, `tour` shows every event."""
    delay_ms: Annotated[int | None, Field(ge=0, le=3_600_000), Legacy()] = None
    """The pause before each delta."""
