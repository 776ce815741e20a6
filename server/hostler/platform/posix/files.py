"""Files on Linux and macOS. `windows/files.py` has the same names."""

import errno
import fcntl
import os
import shutil
import stat
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Self

assert sys.platform != "win32"

CLOCK_LAG_SECONDS = 0.01
"""A file's timestamp may lag the clock by this much."""

_LISTABLE = os.O_RDONLY | os.O_DIRECTORY
# With O_PATH, which only Linux has, a folder on the way need not be readable.
_ON_THE_WAY = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY
# O_NONBLOCK keeps a named pipe from blocking the call.
_FILE = os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW, _STATX_BTIME = -100, 0x100, 0x800

lstat = os.lstat
fstat = os.fstat


class Folder:
    """An open folder, to be closed by `with`. Its methods follow no symlink, and raise OSError.

    A `name` is one entry. A `path` has `/` between its names, and is empty for the folder itself.
    """

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    @classmethod
    def at(cls, path: Path | str, *, listable: bool = True) -> "Folder":
        """It does follow the symlinks on the way to `path`."""
        return cls(os.open(path, _LISTABLE if listable else _ON_THE_WAY))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._descriptor)

    def open(self, path: str, *, listable: bool = False) -> "Folder":
        *way, last = path.split("/")
        folder = self._descriptor
        try:
            for name in way:
                outer, folder = folder, os.open(name, _ON_THE_WAY | os.O_NOFOLLOW, dir_fd=folder)
                if outer != self._descriptor:
                    os.close(outer)
            if not (last or listable):
                return Folder(os.dup(folder))
            return Folder(os.open(last or ".", (_LISTABLE if listable else _ON_THE_WAY) | os.O_NOFOLLOW, dir_fd=folder))
        finally:
            if folder != self._descriptor:
                os.close(folder)

    def open_unchecked(self, path: str) -> "Folder":
        """It is quicker than `open`, and follows a symlink on the way. The caller checks which folder it has got."""
        return Folder(os.open(path, _LISTABLE | os.O_NOFOLLOW, dir_fd=self._descriptor))

    def status(self) -> os.stat_result:
        return os.fstat(self._descriptor)

    def lstat(self, name: str) -> os.stat_result:
        """It also takes a path, and then follows a symlink on the way."""
        return os.lstat(name, dir_fd=self._descriptor)

    def can_list(self, path: str) -> bool:
        return os.access(path, os.R_OK | os.X_OK, dir_fd=self._descriptor)

    def names(self) -> list[str]:
        """The folder must be `listable`, as for `entries` and `set_mode`."""
        return os.listdir(self._descriptor)  # noqa: PTH208

    def entries(self) -> dict[str, bool]:
        """Each name, with whether it is a folder."""
        with os.scandir(self._descriptor) as listing:
            return {entry.name: entry.is_dir(follow_symlinks=False) for entry in listing}

    def read_link(self, name: str) -> bytes:
        return os.readlink(os.fsencode(name), dir_fd=self._descriptor)

    def open_file(self, name: str) -> int:
        """A descriptor for reading, which may be of any kind of file. A symlink gives ELOOP."""
        return os.open(name, _FILE | os.O_NOFOLLOW, dir_fd=self._descriptor)

    def create(self, name: str, mode: int) -> int:
        """A descriptor for writing a file that does not exist yet."""
        return os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=self._descriptor)

    def make_link(self, name: str, target: bytes, mode: int) -> None:
        """`mode` is what `lstat` gave for such a link. On Windows it tells the kind."""
        os.symlink(target, name, dir_fd=self._descriptor)

    def make_folder(self, name: str, mode: int) -> None:
        os.mkdir(name, mode, dir_fd=self._descriptor)

    def rename(self, name: str, folder: "Folder", new_name: str) -> None:
        os.rename(name, new_name, src_dir_fd=self._descriptor, dst_dir_fd=folder._descriptor)

    def publish(self, draft: str, name: str) -> None:
        """Makes a finished file appear under `name`, unless that exists. The draft may remain."""
        os.link(draft, name, src_dir_fd=self._descriptor, dst_dir_fd=self._descriptor, follow_symlinks=False)

    def remove_file(self, name: str) -> None:
        os.unlink(name, dir_fd=self._descriptor)

    def remove_folder(self, name: str) -> None:
        os.rmdir(name, dir_fd=self._descriptor)

    def remove_tree(self, name: str) -> None:
        """Removes all that it can, and raises nothing."""
        shutil.rmtree(name, dir_fd=self._descriptor, ignore_errors=True)

    def set_mode(self, mode: int) -> None:
        os.fchmod(self._descriptor, mode)

    def copy_owner(self, name: str, descriptor: int) -> None:
        """Gives the open file the owner that `name` has."""
        status = self.lstat(name)
        os.fchown(descriptor, status.st_uid, status.st_gid)

    def grant_owner(self, permissions: int) -> None:
        """Adds permissions if the folder is this user's. It needs Linux."""
        status = self.status()
        if status.st_uid == os.getuid() and permissions & ~status.st_mode:
            with suppress(OSError):
                Path(f"/proc/self/fd/{self._descriptor}").chmod(stat.S_IMODE(status.st_mode) | permissions)


def open_to_read(path: Path) -> int:
    """A descriptor of any kind of file. It follows symlinks, and never waits."""
    return os.open(path, _FILE)


def set_mode(descriptor: int, mode: int) -> None:
    os.fchmod(descriptor, mode)


def is_in_use(error: OSError) -> bool:
    """Whether another program, by having the file open, may be the cause."""
    return False


def birth_time_ns(path: Path) -> int | None:
    """When the file was made, which a rename leaves alone. None if the file system does not say."""
    if sys.platform != "linux":
        return int(os.lstat(path).st_birthtime * 1e9)
    return _statx_birth_time()(os.fsencode(path))


@cache
def _statx_birth_time() -> Callable[[bytes], int | None]:
    """Python's `os` has no statx."""
    import ctypes

    statx = getattr(ctypes.CDLL(None), "statx", None)

    def birth_time(path: bytes) -> int | None:
        status = ctypes.create_string_buffer(256)
        if statx is None or statx(_AT_FDCWD, path, _AT_SYMLINK_NOFOLLOW, _STATX_BTIME, status):
            return None
        mask, seconds, nanoseconds = struct.unpack_from("=I76xqI", status)
        return seconds * 1_000_000_000 + nanoseconds if mask & _STATX_BTIME and seconds else None

    return birth_time


def sync(path: Path) -> None:
    """Returns when the file, or the names in the folder, are on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        # On macOS, fsync leaves the data in the drive's cache.
        if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
            try:
                fcntl.fcntl(descriptor, full_sync)
                return
            except OSError as error:
                if error.errno not in (errno.ENOTSUP, errno.EINVAL, errno.ENOTTY):  # As on a network share.
                    raise
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def is_link(path: Path | str) -> bool:
    """A symlink, or on Windows a junction."""
    return os.path.islink(path)  # noqa: PTH114


def link_target(path: Path | str) -> str:
    return os.readlink(path)  # noqa: PTH115


def link_or_copy(path: Path | str, target: Path | str) -> None:
    """Makes `path` lead to the absolute `target`. Only on Windows can that be a copy."""
    os.symlink(target, path)  # noqa: PTH211


def remove_tree(path: Path) -> None:
    """Removes a file or a folder if it exists, and follows no symlink. Raises OSError."""
    if path.is_symlink() or not path.is_dir():
        with suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        # Some tools, such as Go's module cache, make their folders read-only.
        for *_, parent in os.fwalk(path):
            os.chmod(parent, stat.S_IRWXU)  # noqa: PTH101
        shutil.rmtree(path)


def make_private(folder: Path) -> bool:
    """Creates the folder, or takes other users' access away. False for a shared folder, which is left as it is."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = folder.stat()
    if status.st_uid != os.getuid() or status.st_mode & stat.S_ISVTX:
        return False
    try:
        if status.st_mode & 0o077:
            folder.chmod(status.st_mode & 0o7700)
    except OSError:  # Some file systems have no modes.
        return False
    return True
