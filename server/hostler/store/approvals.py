"""Which approvals wait for an answer, and what a session has allowed for good."""

from typing import NamedTuple

from .database import Database
from .sessions import SessionRecord


class ApprovalRecord(NamedTuple):
    approval_id: str
    seq: int
    turn_id: str | None
    pending: bool


class ApprovalTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, session: SessionRecord, approval: ApprovalRecord) -> None:
        self._database.insert("approvals", {"session": session.key, **approval._asdict()})

    def find(self, session: SessionRecord, approval_id: str) -> ApprovalRecord | None:
        rows = self._database.read(
            "SELECT * FROM approvals WHERE session = ? AND approval_id = ?", session.key, approval_id
        )
        return ApprovalRecord(*rows[0][1:]) if rows else None

    def pending(self, session: SessionRecord) -> list[ApprovalRecord]:
        rows = self._database.read("SELECT * FROM approvals WHERE session = ? AND pending ORDER BY seq", session.key)
        return [ApprovalRecord(*row[1:]) for row in rows]

    def resolve(self, session: SessionRecord, approval_id: str) -> bool:
        """False if it has been resolved before."""
        if not (approval := self.find(session, approval_id)) or not approval.pending:
            return False
        self._database.update("approvals", {"pending": False}, session=session.key, approval_id=approval_id)
        return True

    def allow(self, session: SessionRecord, request: str) -> None:
        self._database.write("INSERT OR IGNORE INTO allowed VALUES (?, ?)", session.key, request)

    def is_allowed(self, session: SessionRecord, request: str) -> bool:
        sql = "SELECT 1 FROM allowed WHERE session = ? AND request = ?"
        return bool(self._database.read(sql, session.key, request))
