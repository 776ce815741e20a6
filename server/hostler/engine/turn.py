"""The state of the running turn. Only the runner writes it."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

from hostler import protocol as p
from hostler import sdk
from hostler.agents import Choice
from hostler.launch.spec import LaunchSpec

from .fallbacks import Failure
from .limits import LimitWatch
from .retries import RetryWatch


@dataclass
class Attempt:
    """One conversation's part in a turn. While there is one, the provider's reports belong to the turn."""

    has_prompt: bool = False
    is_busy: bool = False
    """The provider is at work, so it has to be interrupted if the attempt is given up."""
    knows_all: bool = False
    """The provider has been told of every earlier turn."""
    offered_steers: int = 0
    """How many of the waiting steers the busy provider has been offered."""
    correction: sdk.Prompt | None = None
    """What the provider is told next, because its answer did not fit the schema."""
    is_summary: bool = False
    """The provider was asked for a summary, which will replace its conversation."""
    checkpoint: str | None = None
    retries: RetryWatch = field(default_factory=RetryWatch)


@dataclass
class Turn:
    id: str
    input: list[p.Input]
    """Empty for work that the provider began by itself."""
    spec: LaunchSpec
    limits: LimitWatch
    output_schema: dict[str, Any] | None = None
    corrections: int = 0
    output: Any = None
    attempt: Attempt | None = None
    waiting_steers: deque[list[p.Input]] = field(default_factory=deque)
    given_steers: list[p.Input] = field(default_factory=list)
    is_interrupted: bool = False
    failure: sdk.ProviderError | None = None
    """A failure that the runner has not dealt with yet."""
    earlier_failures: list[Failure] = field(default_factory=list)
    failed_choices: list[Choice] = field(default_factory=list)
    renewed_choices: list[Choice] = field(default_factory=list)
    """Each has had its one new conversation after a lost continuation."""
    status: p.TurnStatus = "completed"
    error: p.TurnError | None = None
    usage: p.Usage | None = None

    @property
    def input_so_far(self) -> list[p.Input]:
        """What a provider that joins the turn now is asked."""
        return [*self.input, *self.given_steers] or [p.TextInput(text="Go on.")]
