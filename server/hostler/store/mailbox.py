"""The seam between a session's runner and everyone else: commands go in, the journal comes out."""

import builtins
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, TypeVar

import trio

from hostler.protocol import Event, HostlerError, Model, SessionEvent

MAX_SEQ = 2**32 - 1

E = TypeVar("E", bound=Model)


class Entry(NamedTuple):
    """A journalled event, kept as text so that it is sent without being parsed."""

    time: str
    turn_id: str | None
    type: str
    item_id: str | None
    body: str
    seq: int = 0

    def to_json(self, session_id: str) -> str:
        turn = f'"turn_id":"{self.turn_id}",' if self.turn_id else ""
        return f'{{"session_id":"{session_id}","seq":{self.seq},"time":"{self.time}",{turn}"event":{self.body}}}'

    @property
    def event(self) -> Event:
        try:
            return SessionEvent.model_validate_json(self.to_json("")).event
        except ValueError:
            raise HostlerError.damaged("The store holds an event that cannot be read") from None

    def event_as(self, kind: builtins.type[E]) -> E:
        if not isinstance(event := self.event, kind):
            raise HostlerError.damaged(f"The store holds a {self.type} event in another's place")
        return event


class Page(NamedTuple):
    entries: list[Entry]
    has_more: bool


@dataclass(frozen=True)
class Command:
    """A steer and an answer name the journalled event that holds their content."""

    type: Literal["start", "steer", "answer", "tool_answer", "rules", "interrupt", "switch", "stop"]
    turn_id: str | None = None
    seq: int = 0


class Mailbox(Protocol):
    """Sessions are named by their store key. Each plain method that writes needs the store's transaction."""

    def append(self, session: int, entries: Sequence[Entry]) -> int:
        """Numbers the entries from the journal's end, and returns the first one's `seq`."""

    def last_seq(self, session: int) -> int: ...

    def page(
        self, session: int, *, after: int | None, before: int | None = None, limit: int, size: int, deltas: bool = True
    ) -> Page:
        """The oldest entries after `after`, or else the newest before `before`: one, and more up to `size` bytes."""

    def entries(self, session: int, first: int, last: int, types: Collection[str] = ()) -> Iterator[Entry]:
        """Those from `first` to `last`; with `types`, only of those types."""

    def newest_prompts(self, session: int) -> Iterator[Entry]:
        """Its `user_message` entries, newest first, in a time that does not depend on the other entries."""

    def next_append(self, session: int) -> trio.Event:
        """Get the event before reading, or a change in between is missed. Wake-ups may be spurious."""

    def post(self, session: int, command: Command) -> None: ...

    def has_commands(self, session: int) -> bool: ...

    def take_commands(self, session: int) -> list[Command]: ...

    def next_command(self, session: int) -> trio.Event: ...

    def lock(self, session: int) -> bool:
        """Makes the caller the session's one runner, if it has none."""

    def unlock(self, session: int) -> None: ...

    def next_unlock(self) -> trio.Event:
        """Set when any session loses its runner, also by a crash."""

    async def erase(self, session: int) -> None: ...
