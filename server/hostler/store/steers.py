"""Which steers wait for their `steer_resolved`."""

from .database import Database
from .sessions import SessionRecord


class SteerTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, session: SessionRecord, turn_id: str, seq: int) -> None:
        self._database.insert("waiting_steers", {"session": session.key, "seq": seq, "turn_id": turn_id})

    def waiting(self, session: SessionRecord, turn_id: str | None) -> list[int]:
        sql = "SELECT seq FROM waiting_steers WHERE session = ? AND turn_id = ? ORDER BY seq"
        return [seq for (seq,) in self._database.read(sql, session.key, turn_id)]

    def remove(self, session: SessionRecord, seq: int) -> None:
        self._database.write("DELETE FROM waiting_steers WHERE session = ? AND seq = ?", session.key, seq)
