"""The mailbox in SQLite."""

import json
from collections.abc import Collection, Iterator, Sequence

import trio

from hostler.platform.locks import NumberedLocks
from hostler.protocol import HostlerError

from .database import Database
from .mailbox import MAX_SEQ, Command, Entry, Page
from .notifier import Notifier

_COLUMNS = f"time, turn_id, type, item_id, body, position & {MAX_SEQ}"
_NOT_A_FINISHED_DELTA = f"""
    AND NOT (type IN ('message_delta', 'reasoning_delta', 'tool_output') AND EXISTS (
        SELECT 1 FROM events AS finish INDEXED BY finished_items
        WHERE finish.type IN ('message_completed', 'reasoning_completed', 'tool_completed')
            AND finish.item_id = events.item_id
            AND finish.position BETWEEN events.position AND events.position | {MAX_SEQ}))
"""
_ENVELOPE_BYTES = 200
_BATCH_BYTES = 256 * 1024


def _position(session: int, seq: int) -> int:
    return session << 32 | max(0, min(seq, MAX_SEQ))


class SqliteMailbox:
    def __init__(self, database: Database, notifier: Notifier, locks: NumberedLocks) -> None:
        self._database = database
        self._notifier = notifier
        self._locks = locks

    def append(self, session: int, entries: Sequence[Entry]) -> int:
        first = self.last_seq(session) + 1
        rows = ((position, *entry[:5]) for position, entry in enumerate(entries, _position(session, first)))
        self._database.write_many("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", rows)
        self._database.notify_on_commit(f"journal/{session}")
        return first

    def last_seq(self, session: int) -> int:
        rows = self._database.read(
            "SELECT position FROM events WHERE position BETWEEN ? AND ? ORDER BY position DESC LIMIT 1",
            _position(session, 0),
            _position(session, MAX_SEQ),
        )
        return rows[0][0] & MAX_SEQ if rows else 0

    def page(
        self, session: int, *, after: int | None, before: int | None = None, limit: int, size: int, deltas: bool = True
    ) -> Page:
        entries: list[Entry] = []
        has_more = False
        with self._database.scan(
            f"SELECT {_COLUMNS} FROM events WHERE position > ? AND position < ?"
            f" {'' if deltas else _NOT_A_FINISHED_DELTA} ORDER BY position {'DESC' if after is None else 'ASC'}",
            _position(session, after or 0),
            _position(session, MAX_SEQ if before is None else before),
        ) as rows:
            for row in rows:
                size -= _ENVELOPE_BYTES + (len(row[4]) if row[4].isascii() else len(row[4].encode()))
                has_more = len(entries) == limit or (size < 0 and bool(entries))
                if has_more:
                    break
                # SQLite does not notice a block of zeros inside a text, and no client could parse it.
                if "\0" in row[4]:
                    raise HostlerError.damaged("The store holds an event that cannot be read")
                entries.append(Entry(*row))
        return Page(entries[::-1] if after is None else entries, has_more)

    def entries(self, session: int, first: int, last: int, types: Collection[str] = ()) -> Iterator[Entry]:
        of_types = f"AND type IN ({', '.join('?' * len(types))})" if types else ""
        sql = f"SELECT {_COLUMNS} FROM events WHERE position BETWEEN ? AND ? {of_types} ORDER BY position"
        while True:
            # In batches, since the caller may write between two entries.
            batch, room = list[Entry](), _BATCH_BYTES
            with self._database.scan(sql, _position(session, first), _position(session, last), *types) as rows:
                for row in rows:
                    batch.append(Entry(*row))
                    room -= _ENVELOPE_BYTES + len(row[4])
                    if room < 0:
                        break
            yield from batch
            if room >= 0:
                return
            first = batch[-1].seq + 1

    def newest_prompts(self, session: int) -> Iterator[Entry]:
        sql = f"""
            SELECT {_COLUMNS} FROM events INDEXED BY prompts
            WHERE type = 'user_message' AND position BETWEEN ? AND ? ORDER BY position DESC LIMIT 1
        """
        last = MAX_SEQ
        while rows := self._database.read(sql, _position(session, 0), _position(session, last)):
            entry = Entry(*rows[0])
            yield entry
            last = entry.seq - 1

    def next_append(self, session: int) -> trio.Event:
        return self._notifier.next_change(f"journal/{session}")

    def post(self, session: int, command: Command) -> None:
        self._database.insert("commands", {"session": session, "body": json.dumps(vars(command))})
        self._database.notify_on_commit(f"commands/{session}")

    def has_commands(self, session: int) -> bool:
        return bool(self._database.read("SELECT 1 FROM commands WHERE session = ? LIMIT 1", session))

    def take_commands(self, session: int) -> list[Command]:
        rows = self._database.read("SELECT body FROM commands WHERE session = ? ORDER BY key", session)
        self._database.write("DELETE FROM commands WHERE session = ?", session)
        return [Command(**json.loads(body)) for (body,) in rows]

    def next_command(self, session: int) -> trio.Event:
        return self._notifier.next_change(f"commands/{session}")

    def lock(self, session: int) -> bool:
        try:
            return self._locks.try_acquire(session)
        except OSError as error:
            raise HostlerError.unwritable("Cannot lock the session", error) from error

    def unlock(self, session: int) -> None:
        self._locks.release(session)
        self._notifier.notify(["locks"])

    def next_unlock(self) -> trio.Event:
        return self._notifier.next_change("locks")

    async def erase(self, session: int) -> None:
        """In many short transactions, so that a long journal holds up no other writer."""
        while True:
            async with self._database.transaction():
                last = self._end_of_first_batch(session)
                span = _position(session, 0), _position(session, last)
                self._database.write("DELETE FROM events WHERE position BETWEEN ? AND ?", *span)
                self._database.write("DELETE FROM commands WHERE session = ?", session)
            if last == MAX_SEQ:
                return
            await trio.sleep(0.001)

    def _end_of_first_batch(self, session: int) -> int:
        room = _BATCH_BYTES
        sql = "SELECT position, length(CAST(body AS BLOB)) FROM events WHERE position BETWEEN ? AND ? ORDER BY position"
        with self._database.scan(sql, _position(session, 0), _position(session, MAX_SEQ)) as rows:
            for position, size in rows:
                room -= _ENVELOPE_BYTES + size
                if room < 0:
                    return int(position) & MAX_SEQ
        return MAX_SEQ
