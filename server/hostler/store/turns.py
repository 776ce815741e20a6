"""Turns' records: the queue, and where each turn lies in the journal."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Literal, TypedDict, Unpack

from hostler.protocol import HostlerError

from .database import Database
from .mailbox import MAX_SEQ
from .sessions import SessionRecord

TurnState = Literal["queued", "running", "done"]


@dataclass(frozen=True)
class TurnRecord:
    session: int
    turn_id: str
    state: TurnState
    first_seq: int
    start_seq: int | None = None
    end_seq: int | None = None
    idempotency_key: str | None = None
    steerable: bool = False
    cleared: bool = False
    """The turn was a `/clear`, so no handoff reaches back past it."""
    provider: str | None = None
    continuation: str | None = None
    """Set if this conversation of `provider` knew the whole session when the turn ended."""
    checkpoint: str | None = None
    reverted_seq: int | None = None
    """The notice of its latest revert or reapply."""
    is_apply: bool = False
    """No provider ran. It stands for a `session/apply`, so that the apply can be undone."""


_COLUMNS = ", ".join(field.name for field in fields(TurnRecord))


class TurnFields(TypedDict, total=False):
    state: TurnState
    start_seq: int
    end_seq: int
    steerable: bool
    cleared: bool
    provider: str
    continuation: str | None
    checkpoint: str | None
    reverted_seq: int


class TurnTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, turn: TurnRecord) -> None:
        self._database.insert("turns", vars(turn))

    def update(self, session: SessionRecord, turn_id: str, **fields: Unpack[TurnFields]) -> None:
        self._database.update("turns", fields, session=session.key, turn_id=turn_id)

    def get(self, session: SessionRecord, turn_id: str) -> TurnRecord:
        if turns := self._select("WHERE session = ? AND turn_id = ?", session.key, turn_id):
            return turns[0]
        raise HostlerError("not_found", f"{session.label} has no such turn.", session_id=session.session_id)

    def with_key(self, session: SessionRecord, idempotency_key: str) -> TurnRecord | None:
        turns = self._select("WHERE session = ? AND idempotency_key = ?", session.key, idempotency_key)
        return next(iter(turns), None)

    def queued(self, session: SessionRecord) -> list[TurnRecord]:
        return [turn for turn in self.unfinished(session) if turn.state == "queued"]

    def running(self, session: SessionRecord) -> TurnRecord | None:
        return next((turn for turn in self.unfinished(session) if turn.state == "running"), None)

    def unfinished(self, session: SessionRecord) -> list[TurnRecord]:
        query = "INDEXED BY open_turns WHERE session = ? AND state != 'done' ORDER BY first_seq"
        return self._select(query, session.key)

    def started_after(self, session: SessionRecord, seq: int) -> Iterator[TurnRecord]:
        """Newest first, and read only as far as they are used."""
        query = "INDEXED BY turns_in_order WHERE session = ? AND start_seq > ? AND start_seq < ?"
        before: int | None = MAX_SEQ
        while turns := self._select(f"{query} ORDER BY start_seq DESC LIMIT 64", session.key, seq, before):
            yield from turns
            before = turns[-1].start_seq

    def last_started(self, session: SessionRecord) -> TurnRecord | None:
        """The newest turn of a provider."""
        query = "INDEXED BY turns_in_order WHERE session = ? AND start_seq > 0 AND NOT is_apply"
        return next(iter(self._select(f"{query} ORDER BY start_seq DESC LIMIT 1", session.key)), None)

    def reverted_after(self, session: SessionRecord, seq: int) -> list[TurnRecord]:
        return self._select("INDEXED BY reverted_turns WHERE session = ? AND reverted_seq > ?", session.key, seq)

    def copies_of(self, turn_id: str) -> list[TurnRecord]:
        """The turn in each session that has it. A fork keeps the ids of the turns that it copies."""
        return self._select("WHERE turn_id = ?", turn_id)

    def _select(self, query: str, *values: object) -> list[TurnRecord]:
        return [TurnRecord(*row) for row in self._database.read(f"SELECT {_COLUMNS} FROM turns {query}", *values)]
