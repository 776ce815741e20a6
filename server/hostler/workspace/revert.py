"""Putting files back as they were: all of them or none, and never through a symlink.

A reapply is the revert of the reversed changes, so everything here takes a change from `new` back to `old`.
"""

import errno
import os
import shutil
import stat
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import IO

from hostler.platform.files import open_folder

from .blobs import Blobs, blob_id
from .capture import open_content
from .entries import Change, Entry, Move, TurnChanges, display, parents, same
from .errors import HalfReverted, RevertConflict

STAGING = ".hostler-revert"


@dataclass
class Plan:
    files: dict[str, Change] = field(default_factory=dict)
    folders: dict[str, Change] = field(default_factory=dict)
    moves: list[Move] = field(default_factory=list)
    conflicts: set[str] = field(default_factory=set)
    """Those that show in the turns' own records."""

    @classmethod
    def of(cls, turns: Sequence[tuple[TurnChanges, Collection[str]]], *, reapply: bool) -> "Plan":
        """Joins the chosen paths of several turns, oldest first, into one change for each path."""
        plan = cls()
        for changes, chosen in turns:
            plan._add(changes, set(chosen))
        if reapply:
            plan.files = {path: change.reverse() for path, change in plan.files.items()}
            plan.folders = {path: change.reverse() for path, change in plan.folders.items()}
            plan.moves = [move.reverse() for move in plan.moves]
        plan.files = {path: change for path, change in plan.files.items() if not same(change.old, change.new)}
        # A move is not joined with anything else at either of its ends.
        ends = [end for move in plan.moves for end in (move.origin, move.path)]
        plan.conflicts.update(end for end in ends if end in plan.files or ends.count(end) > 1)
        return plan

    def _add(self, changes: TurnChanges, chosen: set[str]) -> None:
        self.conflicts.update(chosen.intersection(changes.outside))
        moves = [move for move in changes.moves if move.path in chosen]
        self.moves += moves
        for change in changes.files:
            if change.path in chosen:
                earlier = self.files.get(change.path)
                if earlier and _content(earlier.new) != _content(change.old):
                    self.conflicts.add(change.path)  # Someone changed it between the two turns.
                self.files[change.path] = change._replace(old=(earlier or change).old)
        is_whole = chosen.issuperset(changes.paths)
        concerned = {above for path in (*chosen, *(move.origin for move in moves)) for above in (path, *parents(path))}
        for change in changes.folders:
            if is_whole or change.path in concerned:
                self.folders[change.path] = change._replace(old=self.folders.get(change.path, change).old)

    @property
    def paths(self) -> list[str]:
        return sorted({*self.files, *(end for move in self.moves for end in (move.origin, move.path))}, key=os.fsencode)


def _content(entry: Entry | None) -> object:
    """What must be as the turn left it. Other permissions than the executable bit are no reason to refuse."""
    return entry and (entry.git_mode, entry.blob)


def _identity(info: os.stat_result) -> tuple[int, ...]:
    """What a write changes and a rename does not."""
    return info.st_ino, info.st_mode, info.st_size, info.st_mtime_ns


class Revert:
    """Old contents are first written to a staging folder. The rest is renames, each of which can be taken back."""

    def __init__(self, root: int, blobs: Blobs, plan: Plan) -> None:
        self._root = root
        self._blobs = blobs
        self._plan = plan
        self._files = list(plan.files.values())
        self._moves = plan.moves
        self._leaving = {change.path for change in self._files if change.old is None} | {m.path for m in plan.moves}
        self._present: dict[str, os.stat_result] = {}
        self._undo: list[Callable[[], object]] = []

    def check(self) -> None:
        conflicts = self._plan.conflicts | {change.path for change in self._files if not self._is_as_left(change)}
        conflicts |= {move.path for move in self._moves if not self._can_move_back(move)}
        if conflicts:
            raise RevertConflict(sorted(map(display, conflicts)))

    def check_after_crash(self) -> None:
        """Keeps what is still to do. A file that is done, or that someone has changed since, is left alone."""
        self._leaving -= {change.path for change in self._files if change.new and not self._is_as_left(change)}
        self._files = [change for change in self._files if change.path in self._present or self._is_vacant(change.path)]
        self._moves = [move for move in self._moves if self._can_move_back(move)]

    def save(self) -> None:
        """Makes sure that all that will be overwritten or deleted is on the disk, whatever the snapshots have lost."""
        with self._blobs.writing() as store:
            for path in self._present:
                with open_content(self._root, path) as (file, info):
                    store(file, info.st_size)
        self._blobs.sync()

    def apply(self) -> None:
        self._clear_staging()
        try:
            self._stage()
            self._swap()
        except BaseException:
            self._roll_back()
            self._clear_staging()
            raise
        self._finish_folders()
        self._clear_staging()

    @contextmanager
    def _at(self, path: str) -> Iterator[tuple[int, str]]:
        above, _, name = path.rpartition("/")
        with open_folder(os.fsencode(above), self._root) as folder:
            yield folder, name

    @contextmanager
    def _open_folder(self, path: str) -> Iterator[int]:
        with self._at(path) as (above, name):
            folder = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=above)
        try:
            yield folder
        finally:
            os.close(folder)

    def _stat(self, path: str) -> os.stat_result | None:
        try:
            with self._at(path) as (folder, name):
                return os.lstat(name, dir_fd=folder)
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
                return None
            raise

    def _is_as_left(self, change: Change) -> bool:
        if change.new is None:
            return self._is_vacant(change.path)
        info = self._stat(change.path)
        if info is None or stat.S_IFMT(info.st_mode) != stat.S_IFMT(change.new.mode):
            return False
        with open_content(self._root, change.path) as (file, info):
            found = Entry(info.st_mode, blob=blob_id(file, info.st_size))
        if _content(found) == _content(change.new):
            self._present[change.path] = info
        return change.path in self._present

    def _is_vacant(self, path: str) -> bool:
        """Whether something can be put at `path`, once all that the revert removes has gone."""
        if info := self._stat(path):
            return stat.S_ISDIR(info.st_mode) and self._will_be_empty(path)
        above = (self._stat(folder) for folder in parents(path) if folder not in self._leaving)
        return all(info is None or stat.S_ISDIR(info.st_mode) for info in above)

    def _will_be_empty(self, path: str) -> bool:
        with self._open_folder(path) as folder, os.scandir(folder) as listing:
            entries = [(f"{path}/{entry.name}", entry.is_dir(follow_symlinks=False)) for entry in listing]
        return all(inner in self._leaving or (is_folder and self._will_be_empty(inner)) for inner, is_folder in entries)

    def _can_move_back(self, move: Move) -> bool:
        info = self._stat(move.path)
        is_free = self._stat(move.origin) is None and self._is_vacant(move.origin)
        return info is not None and info.st_ino == move.inode and is_free

    def _stage(self) -> None:
        os.mkdir(STAGING, 0o700, dir_fd=self._root)
        wanted = [change.old.blob for change in self._files if change.old and change.old.blob]
        with self._open_folder(STAGING) as staging, self._blobs.reading(wanted) as read_next:

            def create(name: str) -> IO[bytes]:
                return os.fdopen(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=staging), "wb")

            with create(".gitignore") as file:
                file.write(b"*\n")
            for number, change in enumerate(self._files):
                if change.old and stat.S_ISLNK(change.old.mode):
                    os.symlink(b"".join(read_next()), f"old-{number}", dir_fd=staging)
                elif change.old:
                    with create(f"old-{number}") as file:
                        file.writelines(read_next())
                        file.flush()
                        self._set_permissions(file.fileno(), change)

    def _set_permissions(self, file: int, change: Change) -> None:
        assert change.old
        mode = change.old.mode
        if change.new and (info := self._present.get(change.path)) and stat.S_ISREG(info.st_mode):
            with suppress(OSError):
                os.fchown(file, info.st_uid, info.st_gid)
            if change.new.mode == mode:
                mode = info.st_mode  # The turn left the permissions alone, so a later chmod stands.
        # No setuid or setgid bit, since the file may now have another owner.
        os.fchmod(file, mode & 0o777)

    def _swap(self) -> None:
        for number, change in enumerate(self._files):
            if checked := self._present.get(change.path):
                self._move(change.path, f"{STAGING}/new-{number}")
                moved = self._stat(f"{STAGING}/new-{number}")
                if moved is None or _identity(moved) != _identity(checked):  # Edited since the check.
                    raise RevertConflict([display(change.path)])
        self._leaving = set()
        for move in self._moves:
            self._put(move.path, move.origin)
        for number, change in enumerate(self._files):
            if change.old:
                self._put(f"{STAGING}/old-{number}", change.path)

    def _put(self, source: str, path: str) -> None:
        self._make_folders(list(parents(path)))
        if info := self._stat(path):
            if not (stat.S_ISDIR(info.st_mode) and self._will_be_empty(path)):
                raise RevertConflict([display(path)])
            self._move(path, f"{STAGING}/folder-{len(self._undo)}")
        self._move(source, path)

    def _make_folders(self, innermost_first: list[str]) -> None:
        for path in reversed(innermost_first):
            old = self._plan.folders[path].old if path in self._plan.folders else None
            with self._at(path) as (folder, name), suppress(FileExistsError):
                # A private folder is private from the start. Its exact mode is set when it has been filled.
                os.mkdir(name, old.mode & 0o777 | 0o700 if old else 0o777, dir_fd=folder)
                self._undo.append(partial(self._remove_folder, path))

    def _move(self, source: str, target: str) -> None:
        self._rename(source, target)
        self._undo.append(partial(self._rename, target, source))

    def _rename(self, source: str, target: str) -> None:
        with self._at(source) as (source_folder, old), self._at(target) as (target_folder, new):
            os.rename(old, new, src_dir_fd=source_folder, dst_dir_fd=target_folder)

    def _remove_folder(self, path: str) -> None:
        """Removes it if it is empty."""
        with suppress(OSError), self._at(path) as (folder, name):
            os.rmdir(name, dir_fd=folder)

    def _roll_back(self) -> None:
        try:
            for step in reversed(self._undo):
                step()
        except OSError as error:
            raise HalfReverted(
                f"The revert stopped partway: {error}. It is tried again before the next turn."
            ) from error

    def _finish_folders(self) -> None:
        """A folder holds no content of its own, so one that is in the way or in use is passed over."""
        for path, old, _ in sorted(self._plan.folders.values(), reverse=True):
            if old is None:
                self._remove_folder(path)
                continue
            with suppress(OSError):
                self._make_folders([path, *parents(path)])
                with self._open_folder(path) as folder:
                    os.fchmod(folder, stat.S_IMODE(old.mode))

    def _clear_staging(self) -> None:
        shutil.rmtree(STAGING, dir_fd=self._root, ignore_errors=True)
