"""Which agents and sessions changed last, for clients that watch."""

from typing import Literal, NamedTuple

import trio

from .bells import Bells
from .database import Database


class Change(NamedTuple):
    revision: int
    noun: Literal["agent", "session"]
    id: str


class Changes:
    def __init__(self, database: Database, bells: Bells) -> None:
        self._database = database
        self._bells = bells

    def note(self, noun: Literal["agent", "session"], id: str) -> None:
        self._database.run("REPLACE INTO changes (noun, id) VALUES (?, ?)", noun, id)
        self._bells.ring("changes")

    def revision(self) -> int:
        return self._database.run("SELECT max(revision) FROM changes")[0][0] or 0

    def revision_of(self, noun: Literal["agent", "session"], id: str) -> int:
        return self._database.run("SELECT max(revision) FROM changes WHERE noun = ? AND id = ?", noun, id)[0][0] or 0

    def since(self, revision: int) -> list[Change]:
        sql = "SELECT * FROM changes WHERE revision > ? ORDER BY revision LIMIT 256"
        return [Change(*row) for row in self._database.run(sql, revision)]

    def bell(self) -> trio.Event:
        return self._bells.bell("changes")
