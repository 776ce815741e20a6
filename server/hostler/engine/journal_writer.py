"""A runner's way into the journal. It commits in groups and merges adjacent deltas."""

import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

import trio

from hostler import protocol as p
from hostler.launch.secrets import Secrets
from hostler.store import SessionRecord, Store

from .truncate import cut_event

Delta = p.MessageDelta | p.ReasoningDelta | p.ToolOutput

_PAUSE_SECONDS = 0.01


@dataclass
class _Deltas:
    kind: type[Delta]
    item_id: str
    parts: list[str]
    length: int


class JournalWriter:
    def __init__(self, store: Store, session: SessionRecord, observe: Callable[[p.Event], None]) -> None:
        """`observe` is shown each event but the deltas, as soon as it is added."""
        self._observe = observe
        self.secrets = Secrets()
        self._store = store
        self._session = session
        self._waiting: list[tuple[str | None, p.Event | _Deltas]] = []
        self._writes: list[Callable[[], None]] = []
        self._committed_at = -math.inf

    def add(self, turn_id: str | None, event: p.Event) -> None:
        self._observe(event)
        self._waiting.append((turn_id, event))

    def add_write(self, write: Callable[[], None]) -> None:
        """A write to a table, to be committed with the event that was added last."""
        self._writes.append(write)

    def add_delta(self, turn_id: str | None, kind: type[Delta], item_id: str, text: str) -> None:
        last_turn, last = self._waiting[-1] if self._waiting else (None, None)
        if (
            isinstance(last, _Deltas)
            and last.item_id == item_id
            and last_turn == turn_id
            and (last.length + len(text)) * 4 <= p.MAX_TOOL_OUTPUT_BYTES  # A character takes up to four bytes.
        ):
            last.parts.append(text)
            last.length += len(text)
        else:
            self._waiting.append((turn_id, _Deltas(kind, item_id, [text], len(text))))

    @property
    def commit_at(self) -> float:
        """After a quiet spell an event is due at once. A flood is committed a hundred times a second."""
        return self._committed_at + _PAUSE_SECONDS if self._waiting else math.inf

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[None]:
        """The body finds the earlier events in the store, and its own are committed with its other writes."""
        async with self._store.transaction():
            self.write()
            yield
            self.write()
        self._committed_at = trio.current_time()

    async def commit(self) -> None:
        if self._waiting:
            async with self.transaction():
                pass

    def write(self, at: float | None = None) -> None:
        """Needs a transaction of the store. `at` dates the events, if they are not of now."""
        if not self._waiting:
            return
        waiting, self._waiting = self._waiting, []
        while self._writes:
            self._writes.pop(0)()
        events = (
            (turn_id, one.kind(item_id=one.item_id, text="".join(one.parts)) if isinstance(one, _Deltas) else one)
            for turn_id, one in waiting
        )
        self._store.record_all(self._session, events, lambda body: cut_event(self.secrets.mask_json(body)), at=at)
