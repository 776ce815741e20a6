"""Reads the SQLite database in which OpenCode keeps its sessions. Its HTTP API would cost a start of the CLI."""

import re
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from hostler import protocol as p
from hostler.sdk import ProviderError, decode

from .frames import Json
from .user_config import opencode_folder

MAX_ROW_BYTES = 16 * 1024 * 1024
PAGE_SIZE = 50

_CURSOR = re.compile(r"([0-9]{1,15}):(\w+)", re.ASCII)
_ID = re.compile(r"ses\w+", re.ASCII)
_END_OF_TIME = 2**62
_SESSIONS = "SELECT id, title, directory, time_updated FROM session WHERE parent_id IS NULL"


class SessionRow(NamedTuple):
    id: str
    title: str
    directory: str
    updated_ms: int

    @property
    def cursor(self) -> str:
        return f"{self.updated_ms}:{self.id}"


class Database:
    """A subagent's session is not found here. A row that cannot be read is left out, and counted."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.skipped = 0

    def page(self, workspace: Path | None, cursor: str | None) -> list[SessionRow]:
        """Newest first, without those that are archived or have no message."""
        position = _CURSOR.fullmatch(cursor or f"{10**15 - 1}:ses")
        if position is None:
            raise p.HostlerError.invalid_config([p.Problem(path="/cursor", message="Must be a next_cursor")])
        query = f"""{_SESSIONS} AND time_archived IS NULL AND (:folder IS NULL OR directory = :folder)
            AND (time_updated, id) < (:time, :id) AND EXISTS (SELECT 1 FROM message WHERE session_id = session.id)
            ORDER BY time_updated DESC, id DESC LIMIT {PAGE_SIZE}"""
        values = {"folder": workspace and str(workspace), "time": int(position[1]), "id": position[2]}
        return [SessionRow(*row) for row in self._connection.execute(query, values)]

    def session(self, session_id: str) -> SessionRow | None:
        if not _ID.fullmatch(session_id):
            return None
        row = self._connection.execute(f"{_SESSIONS} AND id = ?", (session_id,)).fetchone()
        return SessionRow(*row) if row else None

    def messages(self, session_id: str, after_ms: float) -> Iterator[Json]:
        """Oldest first. What `/undo` has taken back stays in the table until the next prompt, and is left out."""
        undone = self._connection.execute(
            """SELECT message.time_created, message.id FROM session JOIN message
            ON message.id = iif(json_valid(revert), json_extract(revert, '$.messageID'), NULL) WHERE session.id = ?""",
            (session_id,),
        ).fetchone()
        query = """SELECT rowid, id FROM message WHERE session_id = ? AND time_created > ?
            AND (time_created, id) < (?, ?) ORDER BY time_created, id"""
        return self._rows("message", query, session_id, after_ms, *(undone or (_END_OF_TIME, "")))

    def parts(self, message_id: str) -> Iterator[Json]:
        return self._rows("part", "SELECT rowid, id FROM part WHERE message_id = ? ORDER BY id", message_id)

    def _rows(self, table: Literal["message", "part"], query: str, *values: str | float) -> Iterator[Json]:
        for number, row_id in self._connection.execute(query, values):
            if (data := self._data(table, number)) is None:
                self.skipped += 1
            else:
                yield data | {"id": row_id}

    def _data(self, table: str, number: int) -> Json | None:
        # A query would load the value to tell its length.
        with self._connection.blobopen(table, "data", number, readonly=True) as blob, suppress(ValueError):
            if len(blob) <= MAX_ROW_BYTES and isinstance(data := decode(blob.read(), errors="replace"), dict):
                return data
        return None


@contextmanager
def open_database(env: Mapping[str, str]) -> Iterator[Database | None]:
    """None if OpenCode has never run. It is read as of one moment, whatever a running OpenCode writes."""
    if (path := _path(env)) is None:
        yield None
        return
    try:
        uri = f"{path.absolute().as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True, check_same_thread=False)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.execute("BEGIN")
            yield Database(connection)
    except sqlite3.Error as error:
        raise ProviderError("other", f"Cannot read OpenCode's sessions in {path}: {error}") from None


def _path(env: Mapping[str, str]) -> Path | None:
    folder = opencode_folder(env, "XDG_DATA_HOME", ".local/share")
    path = folder / (env.get("OPENCODE_DB") or "opencode.db")
    if path.is_file():
        return path
    # A build that is not a release, such as a distribution's, puts its channel in the name.
    others = [] if env.get("OPENCODE_DB") else filter(Path.is_file, folder.glob("opencode-*.db"))
    return max(others, key=lambda other: other.stat().st_mtime, default=None)
