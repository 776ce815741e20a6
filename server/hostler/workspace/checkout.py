"""Copying a folder as it stands: all that git tracks or does not ignore, and the ignored files that are asked for.

No filter runs, so line ends and LFS contents stay as the user has them.
"""

import errno
import io
import math
import os
import stat
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import trio

from hostler.platform.files import Folder, fstat, open_folder, set_mode

from .blobs import Store, blob_id
from .capture import MAX_BYTES, MAX_FILES
from .entries import Entry, join
from .errors import TooLarge
from .git import join_records, scratch_folder
from .ignores import IgnoreRules
from .user_repository import UserRepository


@dataclass
class Listing:
    files: list[str] = field(default_factory=list)
    empty_folders: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    """The ignored files and folders that were asked for."""
    repositories: list[str] = field(default_factory=list)
    """The folders that hold a `.git`, outermost first."""


@dataclass(frozen=True)
class Wanted:
    """Patterns, as in a `.gitignore` in the folder `prefix`. Outside that folder they count from the top."""

    patterns: Sequence[str]
    prefix: str

    def matching(self, entries: dict[str, bool]) -> set[str]:
        """`entries` says of each path whether it is a folder."""
        if not (self.patterns and entries):
            return set()
        with scratch_folder() as scratch:
            # In a stand-in for the workspace, git finds the folders and no rule but these.
            top, rules = scratch / "top", scratch / "rules"
            rules.write_bytes(join_records(self.patterns, "\n"))
            for folder in ("", *(self._inner(path) for path, is_folder in entries.items() if is_folder)):
                (top / folder).mkdir(parents=True, exist_ok=True)
            matched = set(UserRepository(top, rules).ignored(map(self._inner, entries)))
        return {path for path in entries if self._inner(path) in matched}

    def leads_into(self, folder: str) -> bool:
        """Only a pattern that names an ignored folder looks into it, or `.env` would be sought in `node_modules`."""
        names = self._inner(folder).split("/")
        ways = (pattern.strip().strip("/").split("/")[:-1] for pattern in self.patterns)
        return any(_passes_through(way, names) for way in ways)

    def _inner(self, path: str) -> str:
        return path.removeprefix(f"{self.prefix}/")


def _passes_through(way: list[str], names: list[str]) -> bool:
    if not (way and names):
        return not names
    if way[0] == "**":
        return len(way) > 1 and any(_passes_through(way[1:], names[at:]) for at in range(len(names)))
    return fnmatchcase(names[0], way[0]) and (way[1:2] == ["**"] or _passes_through(way[1:], names[1:]))


def list_files(
    root: Folder, rules: IgnoreRules, wanted: Wanted, is_private: Callable[[str], bool], kept: set[str]
) -> Listing:
    """The files and folders in `kept` count whatever the rules say."""
    listing = Listing()
    level = {"": False}  # Each folder, with whether it is entered only for the sake of `wanted`.
    while level:
        entries: dict[str, bool] = {}
        unasked: set[str] = set()
        for folder, is_ignored in level.items():
            found = _entries(root, folder)
            if not (found or is_ignored):
                listing.empty_folders.append(folder)
            if found.pop(join(folder, ".git"), None) is not None and not is_ignored:
                listing.repositories.append(folder)
            entries |= {path: is_folder for path, is_folder in found.items() if not is_private(path)}
            unasked.update(found if is_ignored else ())
        by_rules = {path for path in rules.ignored(entries.keys() - unasked - kept) if not rules.is_tracked(path)}
        ignored = {path: entries[path] for path in entries if path in unasked or path in by_rules}
        matched, level = wanted.matching(ignored), {}
        for path, is_folder in entries.items():
            if path in matched:
                listing.ignored.append(path)
            elif is_folder and (path not in ignored or wanted.leads_into(path)):
                level[path] = path in ignored
            elif not is_folder and path not in ignored:
                listing.files.append(path)
        if len(listing.files) > MAX_FILES:
            raise TooLarge(f"it has over {MAX_FILES:,} files", [])
    return listing


def _entries(root: Folder, folder: str) -> dict[str, bool]:
    """Each path in the folder, with whether it is a folder. One that has gone or cannot be read is empty."""
    trio.from_thread.check_cancelled()
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError), root.open(folder, listable=True) as opened:
        return {join(folder, name): is_folder for name, is_folder in opened.entries().items()}
    return {}


def copy_whole(root: Folder, target: Path, path: str, is_left_out: Callable[[str], bool]) -> dict[str, Entry]:
    """Copies a file, or a folder with all that is in it."""
    is_folder = stat.S_ISDIR(root.lstat(path).st_mode)
    folders, files = ([path], []) if is_folder else ([], [path])
    for folder in folders:
        (target / folder).mkdir(parents=True, exist_ok=True)
        for inner, is_folder in _entries(root, folder).items():
            if not is_left_out(inner):
                (folders if is_folder else files).append(inner)
    return copy_files(root, target, files, blob_id, room=math.inf)


def copy_files(root: Folder, target: Path, paths: list[str], store: Store, room: float) -> dict[str, Entry]:
    """Up to `room` bytes, which `store` is given too. It follows no symlink, and leaves out what it cannot read."""
    entries = {}
    for folder, inside in groupby(paths, lambda path: path.rpartition("/")[0]):
        (target / folder).mkdir(parents=True, exist_ok=True)
        with root.open(folder) as source, open_folder(target / folder) as destination:
            for path in inside:
                if entry := _copy(path.rpartition("/")[2], source, destination, store, room):
                    entries[path] = entry
                    room -= entry.size
    return entries


def _copy(name: str, source: Folder, destination: Folder, store: Store, room: float) -> Entry | None:
    """It works on descriptors: with small files, file objects would take most of the time."""
    try:
        original = source.open_file(name)
    except OSError as error:
        if error.errno == errno.ELOOP:
            return _copy_link(name, source, destination, store)
        if error.errno in (errno.ENOENT, errno.EACCES, errno.ENXIO, errno.EOPNOTSUPP):
            return None
        raise
    try:
        info = fstat(original)
        if not stat.S_ISREG(info.st_mode):
            return None
        if info.st_size > room:
            raise TooLarge(f"its files hold over {MAX_BYTES >> 20:,} MiB", [])
        permissions = info.st_mode & 0o777
        copy = destination.create(name, permissions)
        try:
            if os.fstat(copy).st_mode & 0o777 != permissions:  # The umask took some away.
                set_mode(copy, permissions)
            blob = store(_Copying(original, copy), info.st_size)
        finally:
            os.close(copy)
        return Entry(stat.S_IFREG | permissions, size=info.st_size, blob=blob)
    finally:
        os.close(original)


def _copy_link(name: str, source: Folder, destination: Folder, store: Store) -> Entry:
    """Where no symlink can be made, the copy is a file that holds the target, as git has it."""
    target = source.read_link(name)
    try:
        destination.make_link(name, target, source.lstat(name).st_mode)
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        with os.fdopen(destination.create(name, 0o666), "wb") as file:
            file.write(target)
    return Entry(destination.lstat(name).st_mode, size=len(target), blob=store(io.BytesIO(target), len(target)))


class _Copying(NamedTuple):
    """Writes to the copy whatever is read from the original, so a file that changes meanwhile is stored as copied."""

    original: int
    copy: int

    def read(self, size: int, /) -> bytes:
        data = rest = os.read(self.original, size).ljust(size, b"\0")
        while rest:
            rest = rest[os.write(self.copy, rest) :]
        return data
