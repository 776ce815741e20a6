"""All that a runner hears of. Each message comes down the runner's one channel, in order."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import trio

from hostler import protocol as p
from hostler import sdk
from hostler.launch.launcher import Prepared

T = TypeVar("T")

CANCELLED = sdk.Answer("cancelled")


@dataclass(frozen=True)
class Launched:
    prepared: Prepared


class _AwaitsReply(Generic[T]):
    answer: T

    def __init__(self) -> None:
        self.answered = trio.Event()

    def reply(self, answer: T) -> None:
        self.answer = answer
        self.answered.set()


class Request(_AwaitsReply[sdk.Answer]):
    """The provider waits for an approval or for the answer to a question."""

    def __init__(self, ask: sdk.Ask) -> None:
        super().__init__()
        self.ask = ask


class ToolCall(_AwaitsReply[p.ToolResolved]):
    """The provider waits for one of the app's tools."""

    def __init__(self, name: str, input: dict[str, Any]) -> None:
        super().__init__()
        self.name = name
        self.input = input


@dataclass(frozen=True)
class Withdrawn:
    request: Request | ToolCall


@dataclass(frozen=True)
class SteerAnswered:
    """The work that took this steer in has ended well. It is sent for a steer that was `Delivered` too."""

    prompt: sdk.Prompt
    delivered: bool


@dataclass(frozen=True)
class WorkDone:
    """The provider has answered, failed or been interrupted."""

    failure: sdk.ProviderError | None


@dataclass(frozen=True)
class ProviderEnded:
    """A live provider's last message."""

    failure: sdk.ProviderError | None


@dataclass(frozen=True)
class Wake:
    """There is something to look at, such as a command in the mailbox or work that the provider began by itself."""


@dataclass(frozen=True)
class Exit:
    """The server is exiting."""


Message = (
    sdk.Report
    | p.ProviderStarted
    | Launched
    | Request
    | ToolCall
    | Withdrawn
    | SteerAnswered
    | WorkDone
    | ProviderEnded
    | Wake
    | Exit
)
