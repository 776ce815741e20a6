"""The full-text index: which events have which tokens. Triggers mark the sessions that it is behind on.

FTS5 keeps a deleted row's tokens in its pages. So the index is split into shards, and deleting a session empties the
shard that had it, whose other sessions are then indexed again.
"""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import trio

from .database import Database
from .format import SEARCH_SHARDS
from .mailbox import MAX_SEQ

TITLE_SEQ = MAX_SEQ
"""A title is indexed as its session's last possible event, so it comes first among the session's matches."""


class Progress(NamedTuple):
    """How much of a session is in the index."""

    session: int
    through: int
    title_tokens: str | None
    """None if the session has nothing in its shard."""


class Pending(NamedTuple):
    progress: Progress
    agent_id: str
    title: str | None


class Term(NamedTuple):
    token: str
    is_prefix: bool


class Hit(NamedTuple):
    position: int
    session_id: str

    @property
    def seq(self) -> int:
        return self.position & MAX_SEQ


def _shard(session: int) -> str:
    return f"search_{session % SEARCH_SHARDS}"


class SearchIndex:
    """Tokens are given joined by spaces. They hold no ASCII but letters and digits."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def pending(self, first: int, limit: int) -> list[Pending]:
        """The sessions that the index is behind on, from the key `first` up."""
        rows = self._database.read(
            """SELECT session, through, title_tokens, agent_id, title
            FROM search_progress INDEXED BY unindexed_sessions CROSS JOIN sessions ON key = session
            WHERE pending AND session >= ? ORDER BY session LIMIT ?""",
            first,
            limit,
        )
        return [Pending(Progress(*row[:3]), *row[3:]) for row in rows]

    def add(self, pending: Pending, new: Progress, events: Sequence[tuple[int, str]], *, has_all_events: bool) -> bool:
        """`events` has each one's `seq` and tokens. False, with nothing written, if `pending` is out of date."""
        old = pending.progress
        has_title = self._database.read(
            "SELECT 1 FROM sessions WHERE key = ? AND title IS ?", old.session, pending.title
        )
        if not has_title or self._progress(old.session) != old:
            return False
        shard, start = _shard(old.session), old.session << 32
        insert = f"INSERT INTO {shard} (rowid, tokens) VALUES (?, ?)"
        self._database.write_many(insert, ((start | seq, tokens) for seq, tokens in events))
        if new.title_tokens != old.title_tokens:
            if old.title_tokens:
                delete = f"INSERT INTO {shard} ({shard}, rowid, tokens) VALUES ('delete', ?, ?)"
                self._database.write(delete, start | TITLE_SEQ, old.title_tokens)
            if new.title_tokens:
                self._database.write(insert, start | TITLE_SEQ, new.title_tokens)
        fields = {"through": new.through, "title_tokens": new.title_tokens, "pending": not has_all_events}
        self._database.update("search_progress", fields, session=old.session)
        return True

    async def erase(self, session: int) -> None:
        """For a session that has been deleted."""
        async with self._database.transaction():
            progress = self._progress(session)
            if progress and progress.title_tokens is not None:
                shard = _shard(session)
                self._database.write(f"INSERT INTO {shard} ({shard}) VALUES ('delete-all')")
                self._database.write(
                    """UPDATE search_progress SET through = 0, title_tokens = NULL, pending = 1
                    WHERE session % ? = ? AND title_tokens NOT NULL""",
                    SEARCH_SHARDS,
                    session % SEARCH_SHARDS,
                )
                self._database.write("UPDATE search_resets SET count = count + 1")
            self._database.write("DELETE FROM search_progress WHERE session = ?", session)

    def resets(self) -> int:
        """How often a shard has been emptied. A search during which this changes may have missed something."""
        return int(self._database.read("SELECT count FROM search_resets")[0][0])

    async def find(
        self, terms: Iterable[Term], *, before: int, limit: int, agent_id: str | None, workspaces: list[str] | None
    ) -> list[Hit]:
        """What has all the terms, from the highest position down."""
        query = " ".join(f'"{term.token}"{"*" if term.is_prefix else ""}' for term in terms)
        folders = None if workspaces is None else json.dumps(workspaces)
        hits = list[Hit]()
        for shard in map(_shard, range(SEARCH_SHARDS)):
            rows = self._database.read(
                f"""SELECT {shard}.rowid, session_id
                FROM {shard} CROSS JOIN sessions ON key = {shard}.rowid >> 32
                WHERE {shard} MATCH ? AND {shard}.rowid < ? AND agent_id = coalesce(?, agent_id)
                    AND (? IS NULL OR workspace IN (SELECT value FROM json_each(?)))
                ORDER BY {shard}.rowid DESC LIMIT ?""",
                *(query, before, agent_id, folders, folders, limit),
            )
            hits += (Hit(*row) for row in rows)
            await trio.lowlevel.checkpoint()
        return sorted(hits, reverse=True)[:limit]

    def _progress(self, session: int) -> Progress | None:
        sql = "SELECT session, through, title_tokens FROM search_progress WHERE session = ?"
        return next((Progress(*row) for row in self._database.read(sql, session)), None)
