"""Finds every place in a workspace at which git could find a repository, in ignored folders too."""

import os
import stat
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import trio

from hostler.platform.files import Folder, open_folder
from hostler.workspace.capture import is_settled


class _Listing(NamedTuple):
    stamp: tuple[int, int, int] | None
    """None if the folder must be listed again."""
    folders: list[str]
    places: list[str]


def is_dot_git(name: str) -> bool:
    return name.lower() == ".git"  # Some file systems ignore case.


def is_git_dir(entries: Collection[tuple[str, bool]]) -> bool:
    """Whether git may take a folder for a repository. Each of its entries is a name, and whether that is a folder."""
    names = {name.lower() for name, _ in entries}
    has_head = any(name.lower() == "head" and not is_folder for name, is_folder in entries)
    return has_head and ("commondir" in names or {"objects", "refs"} <= names)


class Search:
    """A place is a `.git` of any type but an empty folder, or a folder that git takes for a bare repository."""

    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        self._listings: dict[str, _Listing] = {}

    def run(self, agent_since: float) -> list[Path]:
        """A folder that has been made unreadable after `agent_since` is made readable again."""
        listings, pending = {}, ["."]
        with suppress(FileNotFoundError), open_folder(self._workspace) as root:
            while pending:
                trio.from_thread.check_cancelled()
                path = pending.pop()
                listings[path] = self._unchanged(root, path) or _list(root, path, agent_since)
                pending += listings[path].folders
        self._listings = listings
        return sorted(self._workspace / place for listing in listings.values() for place in listing.places)

    def _unchanged(self, root: Folder, path: str) -> _Listing | None:
        with suppress(OSError):
            if (known := self._listings.get(path)) and known.stamp == _stamp(root.lstat(path)):
                return known
        return None


def _stamp(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_dev, status.st_ino, status.st_ctime_ns


def _list(root: Folder, path: str, agent_since: float) -> _Listing:
    began = time.time_ns()
    try:
        with root.open(path) as folder:
            if folder.status().st_ctime >= agent_since:
                folder.grant_owner(stat.S_IRUSR | stat.S_IXUSR)
            status = folder.status()
            with folder.open("", listable=True) as readable:
                is_folder = readable.entries()
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return _Listing(None, [], [])
    places = [f"{path}/{name}" for name in is_folder if is_dot_git(name) and not is_folder[name]]
    # A later `git init` keeps what it finds in a `.git` that is no repository yet.
    if is_git_dir(is_folder.items()) or (is_folder and is_dot_git(path.rpartition("/")[2])):
        places.append(path)
    stamp = _stamp(status) if is_settled(status.st_ctime_ns, began) else None
    return _Listing(stamp, [f"{path}/{name}" for name in is_folder if is_folder[name]], places)
