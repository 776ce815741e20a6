"""All that a runner hears of. Each message comes down the runner's one channel, in order."""

from dataclasses import dataclass, field

import trio

from hostler import protocol as p
from hostler import sdk
from hostler.launch.launcher import Prepared

CANCELLED = sdk.Answer("cancelled")


@dataclass(frozen=True)
class Launched:
    prepared: Prepared


@dataclass(eq=False)
class Request:
    """The provider waits for the user."""

    ask: sdk.Ask
    answer: sdk.Answer = CANCELLED
    answered: trio.Event = field(default_factory=trio.Event)

    def reply(self, answer: sdk.Answer) -> None:
        self.answer = answer
        self.answered.set()


@dataclass(frozen=True)
class Withdrawn:
    request: Request


@dataclass(frozen=True)
class SteerTaken:
    pass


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
    | Withdrawn
    | SteerTaken
    | WorkDone
    | ProviderEnded
    | Wake
    | Exit
)
