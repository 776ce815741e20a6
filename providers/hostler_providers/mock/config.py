"""The mock's options."""

from typing import Annotated, Any, Literal

from hostler import protocol as p
from hostler.sdk import Config, Legacy
from pydantic import Field

_WARDIAN_SCENARIOS = {"basic": "echo", "action_needed": "approval", "failure": "rate_limit"}


class MockToolCall(p.Model):
    name: str
    input: dict[str, Any] | None = None


class MockConfig(Config):
    type: Literal["mock"] = "mock"
    scenario: Annotated[
        Literal["echo", "approval", "rate_limit", "tour"] | None, Legacy(spellings=_WARDIAN_SCENARIOS)
    ] = None
    """`echo` (the default) repeats the prompt, `approval` asks once, `rate_limit` fails, `tour` shows most events."""
    delay_ms: Annotated[int | None, Field(ge=0, le=3_600_000), Legacy()] = None
    """The pause before each delta."""
    tool_calls: list[MockToolCall] | None = None
    """With `echo`: calls these tools of the app in each turn, in order, and replies with their outputs."""
    answer: str | None = None
    """With `echo`: the reply. Give JSON text for a typed answer."""
