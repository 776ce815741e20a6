"""Putting files back as they were: all of them or none, and never through a symlink.

A reapply is the revert of the reversed changes, so everything here takes a change from `new` back to `old`.
"""

import errno
import os
import stat
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import IO

from hostler.platform.files import Folder, is_in_use, set_mode

from .blobs import Blobs, blob_id
from .capture import open_content
from .entries import Change, Entry, Move, TurnChanges, display, parents, same
from .errors import HalfReverted, RevertConflict
from .spelling import Spelling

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


@contextmanager
def _naming(path: str) -> Iterator[None]:
    """An error names the file in the workspace, not its stand-in in the staging folder."""
    try:
        yield
    except OSError as error:
        if is_in_use(error):
            raise RevertConflict([display(path)], in_use=True) from error
        raise OSError(error.errno, error.strerror, display(path)) from error


class Revert:
    """Old contents are first written to a staging folder. The rest is renames, each of which can be taken back."""

    def __init__(self, root: Folder, blobs: Blobs, plan: Plan) -> None:
        self._root = root
        self._blobs = blobs
        self._plan = plan
        self._files = list(plan.files.values())
        self._moves = plan.moves
        self._leaving = {change.path for change in self._files if change.old is None} | {m.path for m in plan.moves}
        self._present: dict[str, os.stat_result] = {}
        self._spelling = Spelling(root)
        self._undo: list[Callable[[], object]] = []

    def check(self) -> None:
        self._leaving = set(map(self._spelling.of, self._leaving))
        conflicts = self._plan.conflicts | {change.path for change in self._files if not self._is_as_left(change)}
        conflicts |= {move.path for move in self._moves if not self._can_move_back(move)}
        if conflicts:
            raise RevertConflict(sorted(map(display, conflicts)))

    def check_after_crash(self) -> None:
        """Keeps what is still to do. A file that is done, or that someone has changed since, is left alone."""
        self._leaving -= {change.path for change in self._files if change.new and not self._is_as_left(change)}
        self._leaving = set(map(self._spelling.of, self._leaving))
        self._files = [change for change in self._files if change.path in self._present or self._is_vacant(change.path)]
        self._moves = [move for move in self._moves if self._can_move_back(move)]

    def save(self) -> None:
        """Makes sure that all that will be overwritten or deleted is on the disk, whatever the snapshots have lost."""
        with self._blobs.writing() as store:
            for path in self._present:
                with _naming(path), open_content(self._root, path) as (file, info):
                    store(file, info.st_size)
        self._blobs.sync()

    def apply(self) -> None:
        self._root.remove_tree(STAGING)
        try:
            self._stage()
            self._swap()
        except BaseException:
            self._roll_back()
            self._root.remove_tree(STAGING)
            raise
        self._finish_folders()
        self._root.remove_tree(STAGING)

    @contextmanager
    def _at(self, path: str) -> Iterator[tuple[Folder, str]]:
        above, _, name = path.rpartition("/")
        with self._root.open(above) as folder:
            yield folder, name

    def _stat(self, path: str) -> os.stat_result | None:
        try:
            with self._at(path) as (folder, name):
                return folder.lstat(name)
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
        if self._spelling.is_alias(change.path):
            return False
        with _naming(change.path), open_content(self._root, change.path) as (file, info):
            found = Entry(info.st_mode, blob=blob_id(file, info.st_size))
        if _content(found) == _content(change.new):
            self._present[change.path] = info
        return change.path in self._present

    def _is_vacant(self, path: str) -> bool:
        """Whether something can be put at `path`, once all that the revert removes has gone."""
        path = self._spelling.of(path)
        if path in self._leaving:  # It is another spelling of something that goes.
            return True
        if info := self._stat(path):
            return stat.S_ISDIR(info.st_mode) and self._will_be_empty(path)
        above = (self._stat(folder) for folder in parents(path) if folder not in self._leaving)
        return all(info is None or stat.S_ISDIR(info.st_mode) for info in above)

    def _will_be_empty(self, path: str) -> bool:
        with self._root.open(path, listable=True) as folder:
            entries = [(f"{path}/{name}", is_folder) for name, is_folder in folder.entries().items()]
        return all(inner in self._leaving or (is_folder and self._will_be_empty(inner)) for inner, is_folder in entries)

    def _can_move_back(self, move: Move) -> bool:
        info = self._stat(move.path)
        is_free = self._only_respells(move) or (self._stat(move.origin) is None and self._is_vacant(move.origin))
        return info is not None and info.st_ino == move.inode and is_free and not self._spelling.is_alias(move.path)

    def _only_respells(self, move: Move) -> bool:
        return self._spelling.of(move.origin) == self._spelling.of(move.path)

    def _stage(self) -> None:
        self._root.make_folder(STAGING, 0o700)
        wanted = [change.old.blob for change in self._files if change.old and change.old.blob]
        with self._root.open(STAGING) as staging, self._blobs.reading(wanted) as read_next:

            def create(name: str) -> IO[bytes]:
                return os.fdopen(staging.create(name, 0o600), "wb")

            with create(".gitignore") as file:
                file.write(b"*\n")
            for number, change in enumerate(self._files):
                if change.old and stat.S_ISLNK(change.old.mode):
                    with _naming(change.path):
                        staging.make_link(f"old-{number}", b"".join(read_next()), change.old.mode)
                elif change.old:
                    with _naming(change.path), create(f"old-{number}") as file:
                        file.writelines(read_next())
                        file.flush()
                        self._set_permissions(file.fileno(), change)

    def _set_permissions(self, file: int, change: Change) -> None:
        assert change.old
        mode = change.old.mode
        if change.new and (info := self._present.get(change.path)) and stat.S_ISREG(info.st_mode):
            with suppress(OSError), self._at(change.path) as (folder, name):
                folder.copy_owner(name, file)
            if change.new.mode == mode:
                mode = info.st_mode  # The turn left the permissions alone, so a later chmod stands.
        # No setuid or setgid bit, since the file may now have another owner.
        set_mode(file, mode & 0o777)

    def _swap(self) -> None:
        respelled = [path for path in sorted(self._plan.folders) if self._was_respelled(path)]
        for number, change in enumerate(self._files):
            if checked := self._present.get(change.path):
                self._move(change.path, f"{STAGING}/new-{number}")
                moved = self._stat(f"{STAGING}/new-{number}")
                if moved is None or _identity(moved) != _identity(checked):  # Edited since the check.
                    raise RevertConflict([display(change.path)])
        self._leaving = set()
        for path in respelled:
            self._respell(self._spelling.of(path), path)
        for move in self._moves:
            if self._only_respells(move):
                self._respell(move.path, move.origin)
            else:
                self._put(move.path, move.origin)
        for number, change in enumerate(self._files):
            if change.old:
                self._put(f"{STAGING}/old-{number}", change.path)

    def _was_respelled(self, path: str) -> bool:
        """Whether the folder that comes back and one that goes are the same to the file system."""
        if self._plan.folders[path].old is None or not self._spelling.is_alias(path):
            return False
        other = self._plan.folders.get(self._spelling.of(path))
        return other is not None and other.old is None

    def _respell(self, source: str, path: str) -> None:
        self._move(source, path)
        if Spelling(self._root).is_alias(path):  # Some file systems do nothing if both names are one entry's.
            aside = f"{path}{STAGING}"
            if self._stat(aside) is None:
                self._move(source, aside)
                self._move(aside, path)

    def _put(self, source: str, path: str) -> None:
        self._make_folders(list(parents(path)))
        if info := self._stat(path):
            if not (stat.S_ISDIR(info.st_mode) and self._will_be_empty(path)):
                raise RevertConflict([display(path)])
            self._move(self._spelling.of(path), f"{STAGING}/folder-{len(self._undo)}")
        self._move(source, path)

    def _make_folders(self, innermost_first: list[str]) -> None:
        for path in reversed(innermost_first):
            old = self._plan.folders[path].old if path in self._plan.folders else None
            with self._at(path) as (folder, name), suppress(FileExistsError):
                # A private folder is private from the start. Its exact mode is set when it has been filled.
                folder.make_folder(name, old.mode & 0o777 | 0o700 if old else 0o777)
                self._undo.append(partial(self._remove_folder, path))

    def _move(self, source: str, target: str) -> None:
        with _naming(target if source.startswith(f"{STAGING}/") else source):
            self._rename(source, target)
        self._undo.append(partial(self._rename, target, source))

    def _rename(self, source: str, target: str) -> None:
        with self._at(source) as (source_folder, old), self._at(target) as (target_folder, new):
            source_folder.rename(old, target_folder, new)

    def _remove_folder(self, path: str) -> None:
        """Removes it if it is empty."""
        with suppress(OSError), self._at(path) as (folder, name):
            folder.remove_folder(name)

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
        innermost_first = sorted(self._plan.folders.values(), reverse=True)
        # Removals come first, since to the file system `Foo` may be the `foo` that comes back.
        for path, old, _ in innermost_first:
            if old is None:
                self._remove_folder(path)
        for path, old, _ in innermost_first:
            if old:
                with suppress(OSError):
                    self._make_folders([path, *parents(path)])
                    with self._root.open(path, listable=True) as folder:
                        folder.set_mode(stat.S_IMODE(old.mode))
