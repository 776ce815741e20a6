"""Which agents and sessions changed last, for clients that watch."""

from typing import Literal, NamedTuple

import trio

from .database import Database
from .notifier import Notifier

Noun = Literal["agent", "session"]


class Revision(NamedTuple):
    number: int
    noun: Noun
    id: str


class Revisions:
    def __init__(self, database: Database, notifier: Notifier) -> None:
        self._database = database
        self._notifier = notifier

    def add(self, noun: Noun, id: str) -> None:
        self._database.write("REPLACE INTO changes (noun, id) VALUES (?, ?)", noun, id)
        self._database.notify_on_commit("revisions")

    def latest(self) -> int:
        return self._database.read("SELECT max(revision) FROM changes")[0][0] or 0

    def since(self, number: int) -> list[Revision]:
        sql = "SELECT * FROM changes WHERE revision > ? ORDER BY revision LIMIT 256"
        return [Revision(*row) for row in self._database.read(sql, number)]

    def next_revision(self) -> trio.Event:
        return self._notifier.next_change("revisions")
