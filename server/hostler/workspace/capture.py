"""Walking the workspace to bring its manifest up to date, and storing the files that changed."""

import errno
import io
import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from typing import IO, NamedTuple

import trio

from hostler.platform.files import Folder, fstat, is_in_use, open_regular

from .blobs import Blobs, blob_id
from .entries import Change, Entry, Step, join, parents, same, stamp
from .errors import TooLarge
from .ignores import IgnoreRules
from .manifest import Folders, entry_at

MAX_FILES = 100_000
MAX_BYTES = 1 << 30  # Of the new and changed files in one snapshot, which in the first is all of them.
MAX_IGNORED_FILE_BYTES = 1 << 20
MAX_IGNORED_BYTES = 64 << 20  # Of the new and changed ignored files in one snapshot. The smallest go first.
# What opening a path gives when it has gone, or has become a symlink or a special file since it was found.
_SWAPPED = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.EINVAL, errno.ENXIO)


@dataclass(frozen=True)
class Scope:
    """What one capture looks at."""

    is_private: Callable[[str], bool]
    """A private path is taken as absent."""
    is_wanted: Callable[[str], bool]
    """A known folder that is not wanted is taken as unchanged."""
    reclassify: bool
    """Whether the ignore rules are asked about every path, and not only about new ones."""


class _Folder(NamedTuple):
    path: str
    info: os.stat_result
    unchanged: bool = False
    """No entry has come or gone."""
    ignored: bool = False
    """It is entered only for the sake of what git tracks in it."""
    uncovered: bool = False
    """It existed outside the snapshot, so what is found in it is not new."""


class _Found(NamedTuple):
    folder: _Folder
    name: str
    old: Entry | None
    info: os.stat_result

    @property
    def path(self) -> str:
        return join(self.folder.path, self.name)

    @property
    def is_known(self) -> bool:
        return self.old is not None and self.old.is_folder == stat.S_ISDIR(self.info.st_mode)


def is_settled(changed_ns: int, since_ns: int) -> bool:
    """Whether any write after `since_ns` must give another timestamp. File clocks tick every 10 ms, or every 2 s."""
    tick = 20_000_000 if changed_ns % 1_000_000_000 else 2_020_000_000
    return changed_ns + tick < since_ns


@contextmanager
def open_content(root: Folder, path: str) -> Iterator[tuple[IO[bytes], os.stat_result]]:
    """A file, or the target of a symlink as its content. No symlink is followed."""
    above, _, name = path.rpartition("/")
    with root.open(above) as folder:
        info = folder.lstat(name)
        if stat.S_ISLNK(info.st_mode):
            yield io.BytesIO(folder.read_link(name)), info
        else:
            with open_regular(name, folder) as file:
                yield file, fstat(file.fileno())


def change_time(root: Folder, path: str, entry: Entry | None) -> float:
    """When `path` last changed. For one that is gone, when the nearest folder above it did."""
    if entry:
        return entry.ctime / 1e9
    for folder in parents(path):
        with suppress(OSError):
            return root.lstat(folder).st_ctime_ns / 1e9
    return root.status().st_ctime_ns / 1e9


class Capture:
    """One walk. It changes `manifest` in place, so after an error the manifest must be loaded again."""

    def __init__(self, root: Folder, manifest: Folders, rules: IgnoreRules, blobs: Blobs, scope: Scope) -> None:
        self.changed_folders: set[str] = set()
        """The keys of the manifest that were written or removed."""
        self._root = root
        self._manifest = manifest
        self._rules = rules
        self._blobs = blobs
        self._scope = scope
        self._began_ns = time.time_ns()
        self._before: dict[str, Entry | None] = {}
        self._to_store: list[tuple[_Found, Entry]] = []
        self._counted = 0

    def run(self, since: float) -> list[Step]:
        """`since` is when the last walk of the whole workspace began."""
        level = [_Folder("", self._root.status(), uncovered="" not in self._manifest)]
        while level:
            # A whole level at a time, so that git is asked about its new paths in one call.
            below: list[_Folder] = []
            found = [each for folder in level for each in self._compare(folder, below)]
            unknown = {each.path for each in found if self._scope.reclassify or not each.is_known}
            ignored = self._rules.ignored(unknown)
            for each in found:
                was_ignored = each.old is not None and each.old.ignored
                self._place(each, each.path in ignored if each.path in unknown else was_ignored, below)
            level = below
        self._store()
        return list(self._steps(since))

    def _compare(self, folder: _Folder, below: list[_Folder]) -> list[_Found]:
        """Returns the entries that need a closer look. Unchanged subfolders go straight to `below`."""
        trio.from_thread.check_cancelled()
        if folder.path not in self._manifest:
            self._manifest[folder.path] = {}
            self.changed_folders.add(folder.path)
        known, found = self._manifest[folder.path], []
        trust_stamps = not self._scope.reclassify
        with self._open(folder) as opened:
            if opened is None:
                return []
            names = list(known) if folder.unchanged else opened.names()
            gone = set() if folder.unchanged else known.keys() - names
            for name in names:
                old = known.get(name)
                try:
                    info = opened.lstat(name)
                except FileNotFoundError:
                    gone.add(name)
                    continue
                if not (trust_stamps and old and old[:5] == stamp(info) and old.settled):
                    found.append(_Found(folder, name, old, info))
                elif old.blob == "" and self._scope.is_wanted(path := join(folder.path, name)):
                    below.append(_Folder(path, info, unchanged=True, ignored=old.ignored))
        for name in gone & known.keys():
            self._set(folder.path, name, None)
        return found

    @contextmanager
    def _open(self, folder: _Folder) -> Iterator[Folder | None]:
        """None if the folder has gone or been swapped since it was found. The next capture will see how."""
        try:
            # A folder to be listed is reached step by step. For the others the check below is enough, and quicker.
            if folder.unchanged:
                opened = self._root.open_unchecked(folder.path)
            else:
                opened = self._root.open(folder.path, listable=True)
        except OSError as error:
            if error.errno not in _SWAPPED:
                raise
            yield None
            return
        with opened:
            yield opened if os.path.samestat(opened.status(), folder.info) else None

    def _place(self, found: _Found, ignored: bool, below: list[_Folder]) -> None:
        folder, name, old, info = found
        path, is_folder = found.path, stat.S_ISDIR(info.st_mode)
        if self._scope.is_private(path):
            self._set(folder.path, name, None, quietly=True)
            return
        if stat.S_IFMT(info.st_mode) not in (stat.S_IFREG, stat.S_IFLNK, stat.S_IFDIR):
            self._set(folder.path, name, None)
            return
        if is_folder and old and old.blob == "" and not self._scope.is_wanted(path):
            return
        # A folder is judged by the rules alone. A file that git tracks does not count as ignored.
        if not is_folder and (self._scope.reclassify or not found.is_known):
            ignored = ignored and not self._rules.is_tracked(path)
        entry = self._entry(info, ignored)
        if is_folder:
            # Like any new rule, this one reaches a known folder only once its changes have been found.
            if self._scope.reclassify or not (old and old.blob == ""):
                ignored = ignored or self._ignores_itself(path)
            wanted = name != ".git" and (not ignored or self._rules.is_tracked(path))
            if wanted and self._root.can_list(path):
                entry = entry._replace(blob="")
                uncovered = folder.uncovered or (old is not None and old.is_folder and not old.covered)
                below.append(_Folder(path, info, ignored=ignored, uncovered=uncovered))
        elif old and old.covered and old.settled and old[:5] == entry[:5]:
            entry = entry._replace(blob=old.blob)
        elif not ignored or (info.st_size <= MAX_IGNORED_FILE_BYTES and not folder.ignored):
            self._to_store.append((found, entry))
            self._counted += not ignored and old is None
            if self._counted > MAX_FILES:
                raise self._too_many()
            return
        self._set(folder.path, name, entry, quietly=folder.uncovered)

    def _entry(self, info: os.stat_result, ignored: bool) -> Entry:
        return Entry(*stamp(info), settled=is_settled(info.st_ctime_ns, self._began_ns), ignored=ignored)

    def _ignores_itself(self, folder: str) -> bool:
        """Caches and virtual environments come with a .gitignore of one rule, which ignores everything."""
        with suppress(OSError), open_content(self._root, f"{folder}/.gitignore") as (file, _):
            return [line for line in file.read(4096).splitlines() if line and not line.startswith(b"#")] == [b"*"]
        return False

    def _set(self, folder: str, name: str, entry: Entry | None, *, quietly: bool = False) -> None:
        """`quietly` means that only the snapshot's reach has changed, not the workspace."""
        path, entries = join(folder, name), self._manifest[folder]
        if (old := entries.get(name)) == entry:
            return
        self.changed_folders.add(folder)
        if not quietly:
            self._before.setdefault(path, old)
        if entry:
            entries[name] = entry
        else:
            del entries[name]
        if path in self._manifest and not (entry and entry.blob == ""):
            still_there = entry is not None and entry.is_folder
            for inner in list(self._manifest[path]):
                self._set(path, inner, None, quietly=quietly or still_there)
            del self._manifest[path]
            self.changed_folders.add(path)

    def _store(self) -> None:
        self._check_limits()
        room = MAX_IGNORED_BYTES
        with self._blobs.writing() as store:
            for found, entry in sorted(self._to_store, key=lambda pair: pair[1].ignored and pair[1].size):
                room -= entry.size if entry.ignored else 0
                stored = entry if entry.ignored and room < 0 else self._read(found, entry, store)
                self._set(found.folder.path, found.name, stored, quietly=found.folder.uncovered)

    def _read(self, found: _Found, entry: Entry, store: Callable[[IO[bytes], int], str]) -> Entry | None:
        try:
            with open_content(self._root, found.path) as (file, info):
                entry = self._entry(info, entry.ignored)
                old = found.old
                # Most often only the timestamp is new, and then git need not start.
                if old and old.blob and old.size == entry.size and blob_id(file, entry.size) == old.blob:
                    return entry._replace(blob=old.blob)
                file.seek(0)
                return entry._replace(blob=store(file, entry.size))
        except PermissionError as error:
            # A file that another program has locked is tried again by the next capture.
            return entry._replace(settled=False) if is_in_use(error) else entry
        except OSError as error:
            if error.errno not in _SWAPPED:
                raise
            return None

    def _check_limits(self) -> None:
        if self._counted:
            kept = (entry for entries in self._manifest.values() for entry in entries.values())
            if self._counted + sum(bool(entry.blob) and not entry.ignored for entry in kept) > MAX_FILES:
                raise self._too_many()
        sizes = [(entry.size, found.path) for found, entry in self._to_store if not entry.ignored]
        if sum(size for size, _ in sizes) > MAX_BYTES:
            raise TooLarge(f"its new and changed files hold over {MAX_BYTES >> 20:,} MiB", [max(sizes)[1]])

    def _too_many(self) -> TooLarge:
        sample = self._to_store[:: len(self._to_store) // 20 + 1]
        return TooLarge(f"it has over {MAX_FILES:,} files", [found.path for found, _ in sample])

    def _steps(self, since: float) -> Iterator[Step]:
        for path, old in self._before.items():
            new = entry_at(self._manifest, path)
            # A file that stops being ignored gets a step too, so that its text stays withheld for the rest of the turn.
            if not same(old, new) or (old and new and old.ignored != new.ignored):
                changed = min(self._time_of(path, since), time.time())
                has_own_time = new is not None and new.ctime / 1e9 >= since
                yield Step(Change(path, old, new), changed, changed if has_own_time else since)

    def _time_of(self, path: str, since: float) -> float:
        """Moving a folder leaves the timestamps in it alone, so an old one yields to that of a folder that is new."""
        arrived = (folder for folder in parents(path) if self._has_arrived(folder))
        times = (change_time(self._root, place, entry_at(self._manifest, place)) for place in chain([path], arrived))
        return next((changed for changed in times if changed >= since), since)

    def _has_arrived(self, folder: str) -> bool:
        new = entry_at(self._manifest, folder)
        old = self._before.get(folder, new)
        return new is not None and (old is None or old.inode != new.inode)
