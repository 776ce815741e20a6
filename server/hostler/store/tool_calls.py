"""Which calls of the app's tools wait for an answer."""

from typing import NamedTuple

from .database import Database
from .sessions import SessionRecord


class ToolCallRecord(NamedTuple):
    call_id: str
    seq: int
    turn_id: str | None
    pending: bool


class ToolCallTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, session: SessionRecord, call: ToolCallRecord) -> None:
        self._database.insert("tool_calls", {"session": session.key, **call._asdict()})

    def find(self, session: SessionRecord, call_id: str) -> ToolCallRecord | None:
        return next(iter(self._select("session = ? AND call_id = ?", session.key, call_id)), None)

    def pending(self, session: SessionRecord) -> list[ToolCallRecord]:
        return self._select("session = ? AND pending ORDER BY seq", session.key)

    def resolve(self, session: SessionRecord, call_id: str) -> bool:
        """False if it has been resolved before."""
        if not (call := self.find(session, call_id)) or not call.pending:
            return False
        self._database.update("tool_calls", {"pending": False}, session=session.key, call_id=call_id)
        return True

    def _select(self, condition: str, *values: object) -> list[ToolCallRecord]:
        rows = self._database.read(f"SELECT * FROM tool_calls WHERE {condition}", *values)
        return [ToolCallRecord(*row[1:]) for row in rows]
