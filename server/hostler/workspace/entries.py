"""What a snapshot knows of a path, and the changes that are made of it. Paths are relative to the workspace."""

import json
import os
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple

stamp: Callable[[os.stat_result], tuple[int, int, int, int, int]] = attrgetter(
    "st_mode", "st_ctime_ns", "st_mtime_ns", "st_size", "st_ino"
)
"""The first five fields of an `Entry`, from the result of a stat."""


class Entry(NamedTuple):
    """A file, symlink or folder. It is stored as a JSON list, so a new field goes last and has a default."""

    mode: int
    ctime: int = 0
    mtime: int = 0
    size: int = 0
    inode: int = 0
    settled: bool = False
    """Any later write must change the five fields above."""
    ignored: bool = False
    blob: str | None = None
    """None if the snapshot lacks the content. A folder whose entries the snapshot has holds an empty string."""

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def git_mode(self) -> str:
        return "120000" if stat.S_ISLNK(self.mode) else "100755" if self.mode & stat.S_IXUSR else "100644"

    @property
    def covered(self) -> bool:
        return self.blob is not None


def same(old: Entry | None, new: Entry | None) -> bool:
    if old is None or new is None:
        return old is new
    if old.mode != new.mode or old.is_folder:
        return old.mode == new.mode
    if old.covered and new.covered:
        return old.blob == new.blob
    return (old.mtime, old.size, old.inode) == (new.mtime, new.size, new.inode)


class Change(NamedTuple):
    path: str
    old: Entry | None
    new: Entry | None

    @classmethod
    def from_json(cls, fields: list[Any]) -> "Change":
        path, old, new = fields
        return cls(path, old and Entry(*old), new and Entry(*new))

    @property
    def is_folder(self) -> bool:
        """Whether the path was never a file."""
        return all(entry.is_folder for entry in (self.old, self.new) if entry)

    def reverse(self) -> "Change":
        return Change(self.path, self.new, self.old)


class Step(NamedTuple):
    """A change between one snapshot and the next."""

    change: Change
    time: float
    earliest: float
    """Before `time` if that is only a folder's timestamp, which a later change in the folder would have moved."""
    disowned: bool = False
    """A client reported it as the user's, or a revert made it."""


class Move(NamedTuple):
    """A file or folder that the snapshot lacks went from `origin` to `path`. Only a rename can undo that."""

    origin: str
    path: str
    inode: int

    def reverse(self) -> "Move":
        return Move(self.path, self.origin, self.inode)


@dataclass
class TurnChanges:
    files: list[Change] = field(default_factory=list)
    """In order. The snapshot has the content of both sides."""
    folders: list[Change] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)
    """Those of `files` whose text is never shown."""
    arrivals: list[str] = field(default_factory=list)
    """Those of `files` that were moved in from beyond the snapshots. No revert deletes them."""
    outside: list[str] = field(default_factory=list)
    """Files that someone else changed meanwhile."""
    left: dict[str, str] = field(default_factory=dict)
    """By path, why a revert cannot undo the change. The path is empty if the reason concerns no one file."""
    left_folders: list[str] = field(default_factory=list)
    """New folders that the snapshot leaves out. Caches come so often that these alone do not count as a change."""
    busy: list[float] = field(default_factory=list)
    """When the first command began and the last one ended, if any ran."""
    steps: int = 0
    """How many steps had been logged since the turn began, when its changes were picked."""
    applied_by: str | None = None
    """For an apply of a worktree: the session that gets it as a turn."""

    @property
    def is_empty(self) -> bool:
        return not (self.files or self.folders or self.moves or self.left)

    @property
    def paths(self) -> list[str]:
        """What can be reverted one by one."""
        kept = set(self.arrivals)
        return [change.path for change in self.files if change.path not in kept] + [move.path for move in self.moves]

    def to_json(self) -> str:
        # One call for each file, because a single long call would keep the event loop's thread from running.
        return "\n".join(map(json.dumps, [vars(self) | {"files": []}, *self.files]))

    @classmethod
    def from_json(cls, text: str) -> "TurnChanges":
        head, *files = map(json.loads, text.split("\n"))
        changes = cls(**head)
        changes.files = list(map(Change.from_json, files))
        changes.folders = list(map(Change.from_json, head["folders"]))
        changes.moves = [Move(*move) for move in head["moves"]]
        return changes


def display(path: str) -> str:
    """JSON cannot carry a name that is not UTF-8, so its odd bytes are shown as escapes."""
    return os.fsencode(path).decode(errors="backslashreplace")


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def parents(path: str) -> Iterator[str]:
    """The folders above `path`, innermost first, without the workspace itself."""
    while path := path.rpartition("/")[0]:
        yield path


def lies_in(path: str, places: set[str]) -> bool:
    """Whether `path` is one of `places`, or lies below one."""
    return path in places or not places.isdisjoint(parents(path))
