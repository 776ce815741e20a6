"""The state of the running turn. Only the runner writes it."""

from dataclasses import dataclass, field
from typing import Any

from hostler import protocol as p
from hostler import sdk
from hostler.agents import Choice
from hostler.launch.spec import LaunchSpec

from .fallbacks import Failure
from .limits import LimitWatch
from .retries import RetryWatch
from .steers import Steers


@dataclass
class Attempt:
    """One conversation's part in a turn. While there is one, the provider's reports belong to the turn."""

    has_prompt: bool = False
    is_busy: bool = False
    """The provider is at work, so it has to be interrupted if the attempt is given up."""
    knows_all: bool = False
    """The provider has been told of every earlier turn."""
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
    steers: Steers = field(default_factory=Steers)
    corrections: int = 0
    output: Any = None
    attempt: Attempt | None = None
    has_late_mode: bool = False
    """The user has been told that a new mode holds in full only from the next turn."""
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
        return [*self.input, *self.steers.delivered] or [p.TextInput(text="Go on.")]
