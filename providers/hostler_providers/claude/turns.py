"""Which of hostler's turns Claude's work belongs to.

Claude counts runs: each ends in one `result`, and may answer several messages or none. A turn of hostler's lasts
until no run is going and each message that was sent in it has been answered.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from hostler import protocol as p
from hostler.sdk import ProviderError, Report


@dataclass(frozen=True)
class Began:
    """Claude has begun a turn by itself."""


@dataclass(frozen=True)
class Ended:
    failure: ProviderError | None = None


@dataclass(frozen=True)
class ModelChosen:
    """The user has run `/model`."""

    name: str


@dataclass(frozen=True)
class SteerRead:
    """The message with this id is in the conversation that the model is given."""

    uuid: str


Output: TypeAlias = Report | Began | Ended | ModelChosen | SteerRead

_ANSWER = (p.MessageDelta, p.MessageCompleted, p.ReasoningDelta, p.ReasoningCompleted, p.Usage)


class Turns:
    def __init__(self) -> None:
        self.active = False
        self.interrupted = False
        self.waiting_prompt: str | None = None
        """The turn's prompt, until Claude starts on it."""
        self.tasks: set[str] = set()
        """The background tasks that this turn started."""
        self._unanswered: set[str] = set()
        self._steers: set[str] = set()
        self._started_steers: list[str] = []  # A hook may still block these.
        self._running = False
        self._opener: str | None = None  # The message that began the run.
        self._failure: ProviderError | None = None
        # Claude's own run can get ahead of a prompt that is already sent. Its answer is then kept for a turn after.
        self._holding = False
        self._held: list[Output] = []

    def sent(self, uuid: str) -> None:
        self._steers.add(uuid)  # The prompt may be a steer too, one that came too late to join a turn.
        if not self.active:
            self._open()
            self.waiting_prompt = uuid
        self._unanswered.add(uuid)

    def route(self, output: Output) -> Iterator[Output]:
        if self._holding and isinstance(output, _ANSWER):
            self._held.append(output)
        else:
            yield output

    def read_steers(self) -> Iterator[Output]:
        """Call it when Claude has gone on from the messages that it has started on."""
        started, self._started_steers = self._started_steers, []
        yield from map(SteerRead, started)

    def block_steer(self) -> None:
        del self._started_steers[-1:]

    def message_moved(self, uuid: str, state: str) -> Iterator[Output]:
        if uuid in self._steers and state not in ("", "queued"):
            self._steers.remove(uuid)
            if state in ("started", "completed"):
                self._started_steers.append(uuid)
        if uuid not in self._unanswered or state in ("", "queued"):
            return
        if uuid == self.waiting_prompt:
            self.waiting_prompt = None
        if state == "started":
            if not self._running:
                self._running, self._opener = True, uuid
            return
        # The message is done, and no result has named it: Claude folded it into the run, or cancelled it.
        self._unanswered.remove(uuid)
        if uuid == self._opener:
            self._running = False
        if state != "completed" and not self._failure:
            self._failure = ProviderError("other", f"Claude Code dropped the message ({state}).")
        yield from self._settle()

    def run_began(self) -> Iterator[Output]:
        if self._running:
            return
        self._running, self._opener = True, None
        if not self.active:
            self._open()
            yield Began()
        elif self.waiting_prompt:
            self._holding = True
            self._held.append(Began())

    def run_ended(self, answered: Sequence[str], failure: ProviderError | None) -> Iterator[Output]:
        if self._holding:
            self._held.append(Ended(failure))
        else:
            self._failure = failure
        self._unanswered -= {*answered, self._opener}
        self._running, self._holding, self._opener = False, False, None
        yield from self._settle()

    def _open(self) -> None:
        self.active, self.interrupted, self.tasks, self._failure = True, False, set(), None

    def _settle(self) -> Iterator[Output]:
        if not self.active or self._running or self._unanswered:
            return
        yield from self.read_steers()
        held, self._held = self._held, []
        self.active, self.waiting_prompt = False, None
        if self.interrupted:
            yield from (output for output in held if isinstance(output, _ANSWER))
            yield Ended()
        else:
            yield Ended(self._failure)
            yield from held
