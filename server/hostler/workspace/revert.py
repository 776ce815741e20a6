"""Putting files back as they were: all of them or none, and never through a symlink."""

import errno
import hashlib
import os
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

from hostler.workspace.changes import Change, Version, display
from hostler.workspace.errors import RevertConflict, SnapshotUnavailable

CHUNK = 1 << 20


def parents(path: bytes) -> Iterator[bytes]:
    """The folders above `path`, innermost first."""
    while path := path.rpartition(b"/")[0]:
        yield path


def identity(info: os.stat_result) -> tuple[int, ...]:
    """What a write changes and a rename does not."""
    return info.st_ino, info.st_mode, info.st_size, info.st_mtime_ns


@contextmanager
def open_folder(root: int, path: bytes) -> Iterator[int]:
    folder = os.dup(root)
    try:
        for name in filter(None, path.split(b"/")):
            outer, folder = folder, os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
            os.close(outer)
        yield folder
    finally:
        os.close(folder)


class Revert:
    """Old contents are first written to a staging folder. The rest is renames, each of which can be taken back.

    `blobs` is `git cat-file --batch` of each old version, in order. With `resuming`, this same revert was killed
    partway, so a file that is missing or already restored is no conflict.
    """

    def __init__(
        self, changes: list[Change], blobs: IO[bytes], permissions: dict[bytes, int], staging: bytes, resuming: bool
    ) -> None:
        self._changes = changes
        self._blobs = blobs
        self._permissions = permissions
        self._staging = staging
        self._resuming = resuming
        self._added = {change.path for change in changes if change.old is None}
        self._present: dict[bytes, os.stat_result] = {}
        self._undo: list[Callable[[], object]] = []
        self._root = -1

    def run(self, workspace: Path, marker: Path) -> None:
        """`marker` exists for as long as the workspace may be half reverted."""
        with ExitStack() as stack:
            self._root = os.open(workspace, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, self._root)
            if conflicts := [display(change.path) for change in self._changes if not self._as_left(change)]:
                raise RevertConflict(conflicts)
            self._clear_staging()
            try:
                self._stage()
                marker.touch()
                self._swap()
            except BaseException:
                self._roll_back()
                self._clear_staging()
                if not self._resuming:
                    marker.unlink(missing_ok=True)
                raise
            self._prune()
            self._clear_staging()
            marker.unlink()

    @contextmanager
    def _at(self, path: bytes) -> Iterator[tuple[int, bytes]]:
        above, _, name = path.rpartition(b"/")
        with open_folder(self._root, above) as folder:
            yield folder, name

    def _stat(self, path: bytes) -> os.stat_result | None:
        try:
            with self._at(path) as (folder, name):
                return os.lstat(name, dir_fd=folder)
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
                return None
            raise

    def _as_left(self, change: Change) -> bool:
        info = self._stat(change.path)
        if info is None:
            return (change.new is None or self._resuming) and not self._blocked(change)
        if stat.S_ISDIR(info.st_mode):
            if change.old is None:
                return self._resuming
            return change.new is None and self._only_added_in(change.path)
        self._present[change.path] = info
        found = self._version(change.path, info)
        return found is not None and (found == change.new or (self._resuming and found == change.old))

    def _blocked(self, change: Change) -> bool:
        """Whether a file or symlink that the turn did not make stands where a folder is needed."""
        others = (self._stat(path) for path in parents(change.path) if path not in self._added)
        return change.old is not None and any(info and not stat.S_ISDIR(info.st_mode) for info in others)

    def _only_added_in(self, path: bytes) -> bool:
        with open_folder(self._root, path) as folder, os.scandir(folder) as listing:
            entries = [(path + b"/" + os.fsencode(e.name), e.is_dir(follow_symlinks=False)) for e in listing]
        return all(self._only_added_in(inner) if is_folder else inner in self._added for inner, is_folder in entries)

    def _version(self, path: bytes, info: os.stat_result) -> Version | None:
        digest = hashlib.sha1(b"blob %d\0" % info.st_size, usedforsecurity=False)
        with self._at(path) as (folder, name):
            if stat.S_ISLNK(info.st_mode):
                digest.update(os.readlink(name, dir_fd=folder))
                return Version(stat.S_IFLNK, digest.hexdigest().encode())
            if not stat.S_ISREG(info.st_mode):
                return None
            with os.fdopen(os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder), "rb") as file:
                while chunk := file.read(CHUNK):
                    digest.update(chunk)
        return Version(0o100755 if info.st_mode & stat.S_IXUSR else 0o100644, digest.hexdigest().encode())

    def _stage(self) -> None:
        os.mkdir(self._staging, 0o700, dir_fd=self._root)
        with open_folder(self._root, self._staging) as staging:

            def create(name: bytes) -> IO[bytes]:
                return os.fdopen(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=staging), "wb")

            with create(b".gitignore") as file:
                file.write(b"*\n")
            for number, change in enumerate(self._changes):
                if change.old is None:
                    continue
                if stat.S_ISLNK(change.old.mode):
                    os.symlink(b"".join(self._next_blob(change)), b"old-%d" % number, dir_fd=staging)
                    continue
                with create(b"old-%d" % number) as file:
                    file.writelines(self._next_blob(change))
                    self._set_permissions(file.fileno(), change.path, bool(change.old.mode & stat.S_IXUSR))

    def _next_blob(self, change: Change) -> Iterator[bytes]:
        header = self._blobs.readline().split()
        if len(header) != 3:
            raise SnapshotUnavailable(f"The snapshot has lost {display(change.path)}, so nothing was reverted.")
        size = int(header[2])
        for start in range(0, size, CHUNK):
            yield self._blobs.read(min(CHUNK, size - start))
        self._blobs.readline()

    def _set_permissions(self, file: int, path: bytes, executable: bool) -> None:
        mode = self._permissions.get(path, 0o644)
        if (info := self._present.get(path)) and stat.S_ISREG(info.st_mode):
            mode = info.st_mode & 0o777
            with suppress(OSError):
                os.fchown(file, info.st_uid, info.st_gid)
        if executable != bool(mode & stat.S_IXUSR):
            mode = mode | stat.S_IXUSR | (mode & 0o044) >> 2 if executable else mode & ~0o111
        os.fchmod(file, mode)

    def _swap(self) -> None:
        for number, change in enumerate(self._changes):
            if checked := self._present.get(change.path):
                aside = b"%s/new-%d" % (self._staging, number)
                self._move(change.path, aside)
                moved = self._stat(aside)
                if moved is None or identity(moved) != identity(checked):  # Edited since the check.
                    raise RevertConflict([display(change.path)])
        for number, change in enumerate(self._changes):
            if change.old is None:
                continue
            self._make_parents(change.path)
            if info := self._stat(change.path):
                if not (stat.S_ISDIR(info.st_mode) and self._only_added_in(change.path)):
                    raise RevertConflict([display(change.path)])
                self._move(change.path, b"%s/folder-%d" % (self._staging, number))
            self._move(b"%s/old-%d" % (self._staging, number), change.path)

    def _make_parents(self, path: bytes) -> None:
        for parent in reversed(list(parents(path))):
            with self._at(parent) as (folder, name), suppress(FileExistsError):
                os.mkdir(name, dir_fd=folder)
                self._undo.append(partial(self._remove_folder, parent))

    def _move(self, source: bytes, target: bytes) -> None:
        self._rename(source, target)
        self._undo.append(partial(self._rename, target, source))

    def _rename(self, source: bytes, target: bytes) -> None:
        with self._at(source) as (source_folder, old), self._at(target) as (target_folder, new):
            os.rename(old, new, src_dir_fd=source_folder, dst_dir_fd=target_folder)

    def _remove_folder(self, path: bytes) -> None:
        """Remove it if it is empty."""
        with suppress(OSError), self._at(path) as (folder, name):
            os.rmdir(name, dir_fd=folder)

    def _roll_back(self) -> None:
        try:
            for step in reversed(self._undo):
                step()
        except OSError as error:
            raise SnapshotUnavailable(
                f"The revert failed partway and could not be taken back: {error}. Revert again to finish it."
            ) from error

    def _prune(self) -> None:
        for folder in sorted({parent for path in self._added for parent in parents(path)}, reverse=True):
            self._remove_folder(folder)

    def _clear_staging(self) -> None:
        shutil.rmtree(os.fsdecode(self._staging), dir_fd=self._root, ignore_errors=True)
