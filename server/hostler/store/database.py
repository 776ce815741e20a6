"""The one SQLite connection. Calls are short, so they run inline and a transaction never spans an await."""

import logging
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import trio

from hostler.protocol import HostlerError

from .format import MIGRATIONS

log = logging.getLogger(__name__)

_BUSY_SECONDS = 10
_SYNC_SECONDS = 1
_ADVICE = {
    "FULL": "Free some disk space and try again.",
    "IOERR": "Check that the disk has space and is healthy, and try again.",
    "BUSY": "Another program has it locked. Close that program and try again.",
}


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.on_open: Callable[[], None] = lambda: None
        self._connection: sqlite3.Connection | None = None

    @property
    def is_open(self) -> bool:
        return self._connection is not None

    def run(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        try:
            return self._open().execute(sql, values).fetchall()
        except (sqlite3.Error, OSError) as error:
            raise self._failure(error) from error

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        try:
            self._open().executemany(sql, rows)
        except (sqlite3.Error, OSError) as error:
            raise self._failure(error) from error

    @contextmanager
    def scan(self, sql: str, *values: Any) -> Iterator[sqlite3.Cursor]:
        """Rows as they are needed, for a reader that may stop early."""
        try:
            cursor = self._open().execute(sql, values)
            try:
                yield cursor
            finally:
                with suppress(sqlite3.ProgrammingError):
                    cursor.close()
        except (sqlite3.Error, OSError) as error:
            raise self._failure(error) from error

    def update(self, table: str, fields: dict[str, Any], **where: Any) -> None:
        """Column names come from hostler's own keyword arguments, never from input."""
        assignments = ", ".join(f"{name} = ?" for name in fields)
        condition = " AND ".join(f"{name} = ?" for name in where)
        self.run(f"UPDATE {table} SET {assignments} WHERE {condition}", *fields.values(), *where.values())

    def insert(self, table: str, **fields: Any) -> None:
        self.run(f"INSERT INTO {table} ({', '.join(fields)}) VALUES ({', '.join('?' * len(fields))})", *fields.values())

    @contextmanager
    def atomic(self, *, durable: bool = False) -> Iterator[None]:
        """A transaction; an inner one joins the outer. Any commit survives a crash, a durable one a power cut too."""
        if self._connection and self._connection.in_transaction:
            yield
            return
        if durable:
            self.run("PRAGMA synchronous = FULL")
        try:
            self.run("BEGIN IMMEDIATE")
            self._version()  # A newer release may have taken the store over since it was opened.
            yield
            self.run("COMMIT")
        finally:
            if self._connection and self._connection.in_transaction:
                self.run("ROLLBACK")
            if self._connection and durable:
                self.run("PRAGMA synchronous = NORMAL")

    async def keep_synced(self) -> None:
        """Makes every commit durable within a second or so, and lets no turn wait for the disk."""
        synced = None
        try:
            while True:
                await trio.sleep(_SYNC_SECONDS)
                if self._connection and synced != (synced := (self._connection, self._connection.total_changes)):
                    await trio.to_thread.run_sync(self._sync_log)
        finally:
            self._sync_log()

    def _sync_log(self) -> None:
        # SQLite keeps no lock on this file for the close to drop, and syncs what it holds before removing it.
        try:
            with suppress(FileNotFoundError), Path(f"{self.path}-wal").open("rb", buffering=0) as file:
                os.fsync(file)
        except OSError as error:
            log.warning("Cannot sync the store %s: %s", self.path, error)

    def check(self) -> None:
        """For when something unforeseen has failed: SQLite passes some damage on as odd values. It reads everything."""
        if self.is_open and self.run("PRAGMA integrity_check(1)")[0][0] != "ok":
            self.close()
            raise HostlerError.damaged(f"The store {self.path} fails its integrity check")

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()

    def _failure(self, error: sqlite3.Error | OSError) -> HostlerError:
        # The next call opens the file again, so service returns once the cause is gone.
        self.close()
        if isinstance(error, OSError):
            return HostlerError.unwritable(f"Cannot use the store {self.path}", error)
        name = getattr(error, "sqlite_errorname", "SQLITE_OTHER").split("_")[1]
        if name in ("CORRUPT", "NOTADB") or str(error).startswith("Could not decode"):
            return HostlerError.damaged(f"Cannot use the store {self.path}: {error!s:.40}")
        advice = _ADVICE.get(name, "Check that it and its folder are writable and have space, or pass another --home.")
        return HostlerError("storage", f"Cannot use the store {self.path}: {error}. {advice}")

    def _open(self) -> sqlite3.Connection:
        if self._connection is None:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(mode=0o600)
            if not os.access(self.path, os.W_OK):
                # SQLite would give its side files the same mode, and they would stay read-only once this is mended.
                raise PermissionError("it is read-only")
            self._connection = sqlite3.connect(self.path, timeout=_BUSY_SECONDS, isolation_level=None)
            self._connection.row_factory = sqlite3.Row
            outdated = self._version() < len(MIGRATIONS)
            _use_wal(self._connection)
            self.run("PRAGMA synchronous = NORMAL")
            self.run("PRAGMA foreign_keys = ON")
            if outdated:
                self._migrate()
            self.on_open()
        return self._connection

    def _version(self) -> int:
        version: int = self.run("PRAGMA user_version")[0][0]
        if version > len(MIGRATIONS):
            self.close()
            raise HostlerError(
                "storage",
                f"The store {self.path} has format {version}, and this hostler knows up to {len(MIGRATIONS)}. "
                "Upgrade hostler, or pass another --home.",
            )
        return version

    def _migrate(self) -> None:
        with self.atomic(durable=True):
            for migration in MIGRATIONS[self._version() :]:
                for statement in migration.split(";"):
                    self.run(statement)
            self.run(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _use_wal(connection: sqlite3.Connection) -> None:
    # When two servers create the file together, SQLite fails this one statement without waiting.
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
