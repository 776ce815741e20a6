"""The SQLite connection. Statements are short and run inline. Waits for the write lock or the disk do not."""

import logging
import math
import os
import sqlite3
import time
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from pathlib import Path

import trio

from hostler.platform.files import make_private, sync
from hostler.protocol import HostlerError

from .format import MIGRATIONS
from .notifier import Notifier
from .upgrade import IN_A_TURN, Upgrade, UpgradeWaits

log = logging.getLogger(__name__)

# Only for the rare locks that block a reader, as while another process creates or migrates the file.
_BUSY_SECONDS = 10
_LONGEST_PAUSE_SECONDS = 0.05
_SYNC_SECONDS = 1
_LAST_WAIT_SECONDS = 3
_UPGRADE_POLL_SECONDS = 0.25
_INCREMENTAL = 2
_ADVICE = {
    "FULL": "Free some disk space and try again.",
    "IOERR": "Check that the disk has space and is healthy, and try again.",
    "BUSY": "Another program has it locked. Close that program and try again.",
}


class Database:
    def __init__(self, path: Path, notifier: Notifier) -> None:
        self.path = path
        self.upgrade = Upgrade(path.parent)
        self.notifier = notifier
        self._connection: sqlite3.Connection | None = None
        self._changed_topics: set[str] = set()
        self._waiting_writers = trio.Lock()
        self._wait_deadline = math.inf
        self._unsynced = trio.Event()

    def read(self, sql: str, *values: object) -> list[sqlite3.Row]:
        with self._reporting_failures():
            return self._open().execute(sql, values).fetchall()

    @contextmanager
    def scan(self, sql: str, *values: object) -> Iterator[sqlite3.Cursor]:
        """Rows as they are needed, for a reader that may stop early."""
        with self._reporting_failures():
            cursor = self._open().execute(sql, values)
            try:
                yield cursor
            finally:
                with suppress(sqlite3.ProgrammingError):
                    cursor.close()

    def write(self, sql: str, *values: object) -> None:
        self.write_many(sql, [values])

    def write_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        assert self._connection and self._connection.in_transaction, "A write needs a transaction."
        with self._reporting_failures():
            self._connection.executemany(sql, rows)

    def insert(self, table: str, fields: Mapping[str, object]) -> None:
        """Table and column names, here and in `update`, are hostler's own and never come from input."""
        marks = ", ".join("?" * len(fields))
        self.write(f"INSERT INTO {table} ({', '.join(fields)}) VALUES ({marks})", *fields.values())

    def update(self, table: str, fields: Mapping[str, object], **where: object) -> None:
        assignments = ", ".join(f"{name} = ?" for name in fields)
        condition = " AND ".join(f"{name} = ?" for name in where)
        self.write(f"UPDATE {table} SET {assignments} WHERE {condition}", *fields.values(), *where.values())

    def notify_on_commit(self, topic: str) -> None:
        self._changed_topics.add(topic)

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[None]:
        """Waits for as long as another process writes. The body must not await, since all tasks share the connection.

        A commit survives a crash at once, and a power cut after `sync`.
        """
        if self._waiting_writers.locked() or not self._try_to_begin():
            async with self._waiting_writers:
                pause = 0.001
                while not self._try_to_begin():
                    if trio.current_time() > self._wait_deadline:
                        raise HostlerError("storage", f"Cannot write to the store {self.path}. {_ADVICE['BUSY']}")
                    await trio.sleep(pause)
                    pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
        self._changed_topics.clear()
        try:
            self._version()  # A newer release may have migrated the store since it was opened.
            yield
            self.read("COMMIT")
        finally:
            if self._connection and self._connection.in_transaction:
                self.read("ROLLBACK")
        self._unsynced.set()
        self.notifier.notify(self._changed_topics)

    def stop_waiting_soon(self) -> None:
        """For the exit: writes that wait for another process fail in a few seconds."""
        self._wait_deadline = trio.current_time() + _LAST_WAIT_SECONDS

    def _try_to_begin(self) -> bool:
        with self._reporting_failures():
            connection = self._open()
            assert not connection.in_transaction, "Transactions do not nest."
            connection.execute("PRAGMA busy_timeout = 0")
            try:
                connection.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                if _code_of(error) != "BUSY":
                    raise
            connection.execute(f"PRAGMA busy_timeout = {1000 * _BUSY_SECONDS}")
            return connection.in_transaction

    async def sync(self) -> None:
        """Returns when every commit so far is on the disk."""
        await trio.to_thread.run_sync(self._sync_log)

    async def open_once_upgraded(self) -> None:
        """Waits for as long as an older worker's turn holds up the migration."""
        while True:
            try:
                self.read("SELECT 1")
                return
            except UpgradeWaits:
                await trio.sleep(_UPGRADE_POLL_SECONDS)

    async def finish_upgrades(self) -> None:
        """Older workers begin no turn while a migration waits, so it cannot be left until the next request."""
        while True:
            await self.upgrade.began_to_wait.wait()
            with suppress(HostlerError):  # Requests report a failing store.
                await self.open_once_upgraded()
            self.upgrade.stop_waiting()

    async def keep_synced(self) -> None:
        """Syncs a second after each commit, and at the end."""
        while True:
            await self._unsynced.wait()
            try:
                await trio.sleep(_SYNC_SECONDS)
            finally:
                self._unsynced = trio.Event()
                try:
                    with trio.CancelScope(shield=True):
                        await self.sync()
                except HostlerError as error:
                    log.warning("%s", error)

    def _sync_log(self) -> None:
        # SQLite holds no lock on this file that closing it would drop, and syncs its content before removing it.
        try:
            with suppress(FileNotFoundError):
                sync(Path(f"{self.path}-wal"))
        except OSError as error:
            raise HostlerError.unwritable(f"Cannot sync the store {self.path}", error) from error

    async def compact(self) -> None:
        """Gives the space of deleted rows back, and empties the log, which still holds their text."""
        try:
            await trio.to_thread.run_sync(self._compact, abandon_on_cancel=True)
        except sqlite3.Error as error:
            raise self._explained(error) from error

    def _compact(self) -> None:
        with closing(self._connect()) as connection:
            if connection.execute("PRAGMA auto_vacuum").fetchone()[0] != _INCREMENTAL:
                # A store that began in format 1 has to be rewritten once.
                connection.executescript(f"PRAGMA auto_vacuum = {_INCREMENTAL}; VACUUM")
            while connection.execute("PRAGMA freelist_count").fetchone()[0]:
                connection.executescript("PRAGMA incremental_vacuum(1000)")
                time.sleep(0.005)  # Other writers go between the steps.
            # SQLite waits for readers and writers here, but not for another server's checkpoint.
            deadline = time.monotonic() + _BUSY_SECONDS
            while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() > deadline:
                    raise HostlerError("storage", f"Cannot compact the store {self.path}. {_ADVICE['BUSY']}")
                time.sleep(0.01)

    def check(self) -> None:
        """Reads the whole file. Call it after an unforeseen error, since SQLite returns some damage as odd values."""
        if self._connection and self.read("PRAGMA integrity_check(1)")[0][0] != "ok":
            self.close()
            raise HostlerError.damaged(f"The store {self.path} fails its integrity check")

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()

    @contextmanager
    def _reporting_failures(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            # The next call opens the file again, so service returns once the cause is gone.
            self.close()
            raise self._explained(error) from error

    def _explained(self, error: sqlite3.Error | OSError) -> HostlerError:
        if isinstance(error, OSError):
            return HostlerError.unwritable(f"Cannot use the store {self.path}", error)
        code = _code_of(error)
        if code in ("CORRUPT", "NOTADB") or str(error).startswith("Could not decode"):
            return HostlerError.damaged(f"Cannot use the store {self.path}: {error!s:.40}")
        advice = _ADVICE.get(code, "Check that it and its folder are writable and have space, or pass another --home.")
        return HostlerError("storage", f"Cannot use the store {self.path}: {error}. {advice}")

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, timeout=_BUSY_SECONDS, isolation_level=None)
        connection.row_factory = sqlite3.Row
        connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA fullfsync = ON")
        return connection

    def _open(self) -> sqlite3.Connection:
        if self._connection is None:
            _make_home(self.path.parent)
            if not self.path.exists():
                self.path.touch(mode=0o600)
            if not os.access(self.path, os.W_OK):
                # SQLite would give its side files the same mode, and they would stay read-only once this is mended.
                raise PermissionError("it is read-only")
            self._connection = self._connect()
            version = self._version()
            if version == 0:
                self._create(self._connection)
            self.read("PRAGMA journal_mode = WAL")
            self.read("PRAGMA synchronous = NORMAL")
            if version < len(MIGRATIONS):
                self._migrate()
            self.upgrade.stop_waiting()
            self.notifier.open()
        return self._connection

    def _version(self) -> int:
        version: int = self.read("PRAGMA user_version")[0][0]
        if version > len(MIGRATIONS):
            self.close()
            raise HostlerError(
                "storage",
                f"The store {self.path} has format {version}, and this hostler knows up to {len(MIGRATIONS)}. "
                "Upgrade hostler, or pass another --home.",
            )
        return version

    def _create(self, connection: sqlite3.Connection) -> None:
        # When two servers create the file together, SQLite fails these statements without waiting.
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                connection.executescript(f"PRAGMA auto_vacuum = {_INCREMENTAL}; PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if _code_of(error) != "BUSY" or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _migrate(self) -> None:
        self.read("BEGIN IMMEDIATE")
        version = self._version()
        # A turn begins in a transaction, so none can begin between this look and the migration.
        if 0 < version < len(MIGRATIONS) and (reason := self.upgrade.reason_to_wait(self.read(IN_A_TURN))):
            self.close()
            raise UpgradeWaits("storage", reason)
        for migration in MIGRATIONS[version:]:
            for statement in migration.split(";\n"):
                self.read(statement)
        self.read(f"PRAGMA user_version = {len(MIGRATIONS)}")
        self.read("COMMIT")


def _make_home(home: Path) -> None:
    if not make_private(home):
        for name in ("agents", "run", "sessions", "state"):
            make_private(home / name)


def _code_of(error: sqlite3.Error) -> str:
    """`BUSY` for `SQLITE_BUSY_RECOVERY`."""
    return str(getattr(error, "sqlite_errorname", "SQLITE_OTHER")).split("_")[1]
