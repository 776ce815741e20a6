"""Sessions' records, and their continuation slots."""

import time
from dataclasses import dataclass
from typing import Any, Literal
from uuid import uuid4

from hostler.protocol import HostlerError, SessionStatus, timestamp

from .changes import Changes
from .database import Database


@dataclass(frozen=True)
class SessionRecord:
    key: int
    session_id: str
    agent_id: str
    workspace: str
    provider: str
    model: str | None
    override: str | None
    """A ProviderChoice, as JSON."""
    parent_session_id: str | None
    isolation: str | None
    """The sandbox inherited from its parent, as JSON."""
    fallback: int | None
    """Its place in the agent's `fallbacks`, until `fallback_until`."""
    fallback_until: float | None
    wanted: bool
    """It was resumed or prompted and not stopped since, so another server takes over when its runner ends."""
    status: SessionStatus
    title: str | None
    created_at: str
    updated_at: str


@dataclass(frozen=True)
class Slot:
    """One provider's side of a session."""

    continuation: str | None = None
    cwd: str | None = None
    standing: Literal["new", "tried", "known"] = "new"
    """`new` never had a prompt and is not resumed. `tried` had one that may not have been kept."""
    seen: int = 0
    """The provider knows every turn that started up to this `seq`."""
    floor: int = 0
    """It is never told of a turn that started up to this `seq`."""
    fork_of: str | None = None
    fork_checkpoint: str | None = None


class SessionTable:
    def __init__(self, database: Database, changes: Changes) -> None:
        self._database = database
        self._changes = changes

    def create(self, *, continuation: str | None = None, **fields: Any) -> SessionRecord:
        session_id, now = str(uuid4()), timestamp(time.time())
        with self._database.atomic():
            self._database.insert("sessions", session_id=session_id, created_at=now, updated_at=now, **fields)
            self._changes.note("session", session_id)
            session = self.get(session_id)
            if continuation:
                slot = {"continuation": continuation, "cwd": session.workspace, "standing": "known"}
                self.update_slot(session, session.provider, **slot)
        return session

    def find(self, session_id: str) -> SessionRecord | None:
        return next(iter(self._select("session_id = ?", session_id)), None)

    def get(self, session_id: str) -> SessionRecord:
        if session := self.find(session_id):
            return session
        raise HostlerError("not_found", f"There is no session {session_id:.100}. session/list shows those that exist.")

    def newest(self, limit: int = -1, before: int | None = None, **filters: str | None) -> list[SessionRecord]:
        given = {f"{name} = ?": value for name, value in filters.items() if value is not None}
        condition = " AND ".join(["key < ?", *given])
        return self._select(f"{condition} ORDER BY key DESC LIMIT ?", before or 2**62, *given.values(), limit)

    def live(self) -> list[tuple[int, str]]:
        """The key and id of each session that has a runner, or had one when that died."""
        rows = self._database.run("SELECT key, session_id FROM sessions WHERE status != 'stopped'")
        return [(key, session_id) for key, session_id in rows]

    def update(self, session: SessionRecord, **fields: Any) -> None:
        with self._database.atomic():
            self._database.update("sessions", {**fields, "updated_at": timestamp(time.time())}, key=session.key)
            self._changes.note("session", session.session_id)

    def delete(self, session: SessionRecord) -> None:
        self._database.run("DELETE FROM sessions WHERE key = ?", session.key)
        self._changes.note("session", session.session_id)

    def slot(self, session: SessionRecord, provider: str) -> Slot:
        rows = self._database.run("SELECT * FROM slots WHERE session = ? AND provider = ?", session.key, provider)
        return Slot(*rows[0][2:]) if rows else Slot()

    def update_slot(self, session: SessionRecord, provider: str, **fields: Any) -> None:
        with self._database.atomic():
            self._database.run("INSERT OR IGNORE INTO slots (session, provider) VALUES (?, ?)", session.key, provider)
            self._database.update("slots", fields, session=session.key, provider=provider)

    def drop_continuation(self, session: SessionRecord, provider: str) -> None:
        blank = vars(Slot()).copy()
        del blank["floor"]
        self.update_slot(session, provider, **blank)

    def latest_continuation(self, agent_id: str, provider: str) -> str | None:
        rows = self._database.run(
            """SELECT continuation FROM sessions JOIN slots ON slots.session = sessions.key
            WHERE agent_id = ? AND slots.provider = ? AND standing = 'known' ORDER BY updated_at DESC LIMIT 1""",
            agent_id,
            provider,
        )
        return rows[0][0] if rows else None

    def _select(self, condition: str, *values: Any) -> list[SessionRecord]:
        return [SessionRecord(*row) for row in self._database.run(f"SELECT * FROM sessions WHERE {condition}", *values)]
