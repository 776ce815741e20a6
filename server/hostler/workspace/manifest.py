"""A shadow repository's database: the workspace as last seen, the steps that led there, and each turn's changes."""

import json
import os
import sqlite3
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .entries import Change, Entry, Step, TurnChanges, join
from .errors import SnapshotUnavailable

_SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA fullfsync = ON;
PRAGMA journal_size_limit = 1000000;
CREATE TABLE IF NOT EXISTS state (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS folders (path BLOB PRIMARY KEY, entries TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS steps (
    position INTEGER PRIMARY KEY AUTOINCREMENT, change TEXT NOT NULL, time REAL NOT NULL, earliest REAL NOT NULL,
    disowned INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS turns (
    turn_id TEXT PRIMARY KEY, position INTEGER NOT NULL, heads TEXT NOT NULL, changes TEXT, unchecked_until REAL
);
CREATE INDEX IF NOT EXISTS unchecked_turns ON turns (turn_id) WHERE unchecked_until IS NOT NULL;
"""
_LOST = "The snapshots of this turn are lost."

Folders = dict[str, dict[str, Entry]]
"""The entries of each folder that the snapshot covers. The workspace itself is the folder named by an empty string."""


def entry_at(folders: Folders, path: str) -> Entry | None:
    folder, _, name = path.rpartition("/")
    return folders.get(folder, {}).get(name)


def all_entries(folders: Folders) -> Iterator[tuple[str, Entry]]:
    for folder, entries in folders.items():
        for name, entry in entries.items():
            yield join(folder, name), entry


def remove_manifest(path: Path) -> None:
    # Another process removes SQLite's side files when it closes its connection, which it does without the lock.
    for suffix in ("", "-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


@dataclass
class State:
    revision: int = 0
    """Counts the changes to the folders, so that a process can tell when its copy is stale."""
    scanned_at: float = 0
    """When the last walk of the whole workspace began."""
    rules: str = ""
    """A fingerprint of the ignore rules that the folders reflect."""
    private: list[str] = field(default_factory=list)


class Manifest:
    """Several processes share the file, and only the holder of the shadow repository's lock uses it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._closer: Callable[[], object] | None = None
        try:
            self._open()
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname not in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                raise
            # The earlier turns' changes are lost in any case, and later turns need not suffer.
            self.close()
            remove_manifest(path)
            self._open()
        self._inode = path.stat().st_ino
        self._folders: Folders = {}
        self._revision = 0

    def _open(self) -> None:
        self._connection = sqlite3.connect(self._path, check_same_thread=False)
        self._closer = weakref.finalize(self, self._connection.close)
        self._connection.executescript(_SCHEMA)

    @property
    def _database(self) -> sqlite3.Connection:
        if self._closer is None:
            self._open()
        return self._connection

    def close(self) -> None:
        """The next use opens the file again. The folders stay in memory."""
        closer, self._closer = self._closer, None
        if closer:
            closer()

    def was_deleted(self) -> bool:
        return not self._path.exists() or self._path.stat().st_ino != self._inode

    def state(self) -> State:
        row = self._database.execute("SELECT body FROM state").fetchone()
        return State(**json.loads(row[0])) if row else State()

    def folders(self) -> Folders:
        if (revision := self.state().revision) != self._revision:
            self._folders = {
                os.fsdecode(path): {name: Entry(*fields) for name, fields in json.loads(entries).items()}
                for path, entries in self._database.execute("SELECT path, entries FROM folders")
            }
            self._revision = revision
        return self._folders

    def discard_unsaved(self) -> None:
        self._revision = -1

    def save(self, state: State, changed_folders: Collection[str] = (), steps: Iterable[Step] = ()) -> None:
        state.revision += bool(changed_folders)
        with self._database as database:
            database.execute("REPLACE INTO state VALUES (1, ?)", [json.dumps(vars(state))])
            for folder in changed_folders:
                database.execute("DELETE FROM folders WHERE path = ?", [os.fsencode(folder)])
                if (entries := self._folders.get(folder)) is not None:
                    database.execute("INSERT INTO folders VALUES (?, ?)", [os.fsencode(folder), json.dumps(entries)])
            rows = ((json.dumps(step.change), step.time, step.earliest, step.disowned) for step in steps)
            database.executemany("INSERT INTO steps VALUES (NULL, ?, ?, ?, ?)", rows)
        if changed_folders:
            self._revision = state.revision

    def steps_since(self, time: float) -> Iterator[tuple[int, Step]]:
        return self._steps("time >= ?", time)

    def steps_of(self, turn_id: str) -> list[Step]:
        """All since the turn began."""
        return [step for _, step in self._steps("position > (SELECT position FROM turns WHERE turn_id = ?)", turn_id)]

    def _steps(self, condition: str, value: object) -> Iterator[tuple[int, Step]]:
        rows = self._database.execute(f"SELECT * FROM steps WHERE {condition} ORDER BY position", [value])
        for position, change, time, earliest, disowned in rows:
            yield position, Step(Change.from_json(json.loads(change)), time, earliest, bool(disowned))

    def disown(self, positions: list[int]) -> None:
        with self._database as database:
            database.executemany("UPDATE steps SET disowned = 1 WHERE position = ?", zip(positions))

    def begin_turn(self, turn_id: str, heads: dict[str, str]) -> None:
        position = "(SELECT coalesce(max(position), 0) FROM steps)"
        with self._database as database:
            database.execute(f"REPLACE INTO turns VALUES (?, {position}, ?, NULL, NULL)", [turn_id, json.dumps(heads)])

    def heads_before(self, turn_id: str) -> dict[str, str]:
        row = self._database.execute("SELECT heads FROM turns WHERE turn_id = ?", [turn_id]).fetchone()
        if row is None:
            raise SnapshotUnavailable(_LOST)
        return dict(json.loads(row[0]))

    def save_changes(self, turn_id: str, changes: TurnChanges, unchecked_until: float | None = None) -> None:
        """With `unchecked_until`, others' changes up to that time may still be missing."""
        with self._database as database:
            query = "UPDATE turns SET changes = ?, unchecked_until = ? WHERE turn_id = ?"
            database.execute(query, [changes.to_json(), unchecked_until, turn_id])

    def keep_changes(self, name: str, changes: TurnChanges) -> None:
        """Changes that are not picked from steps. They are read and forgotten as a turn's are, and keep their blobs."""
        with self._database as database:
            database.execute("REPLACE INTO turns VALUES (?, 0, '{}', ?, NULL)", [name, changes.to_json()])

    def changes(self, turn_id: str) -> TurnChanges:
        row = self._database.execute("SELECT changes FROM turns WHERE turn_id = ?", [turn_id]).fetchone()
        if row is None or row[0] is None:
            raise SnapshotUnavailable(_LOST)
        return TurnChanges.from_json(row[0])

    def unchecked_turns(self) -> dict[str, float]:
        return dict(self._database.execute("SELECT turn_id, unchecked_until FROM turns WHERE unchecked_until NOT NULL"))

    def forget_turns(self, turn_ids: Iterable[str]) -> None:
        with self._database as database:
            database.executemany("DELETE FROM turns WHERE turn_id = ?", zip(turn_ids))

    def keep_steps_of(self, turn_ids: list[str]) -> None:
        first = "SELECT min(position) FROM turns WHERE turn_id IN (SELECT value FROM json_each(?))"
        with self._database as database:
            database.execute(f"DELETE FROM steps WHERE coalesce(position <= ({first}), 1)", [json.dumps(turn_ids)])

    def blobs(self) -> dict[str, str]:
        """Every blob that is still needed, each with one of its paths."""
        changes = [step.change for _, step in self.steps_since(0)]
        for (text,) in self._database.execute("SELECT changes FROM turns WHERE changes NOT NULL"):
            changes += TurnChanges.from_json(text).files
        found = {entry.blob: path for path, *sides in changes for entry in sides if entry and entry.blob}
        for folder, entries in self.folders().items():
            found.update((entry.blob, f"{folder}/{name}") for name, entry in entries.items() if entry.blob)
        return found
