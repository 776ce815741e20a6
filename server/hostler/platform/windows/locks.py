"""Locks by byte ranges, sharing modes and pipe names."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import trio

if sys.platform != "win32":
    raise ImportError("Only for Windows")

import msvcrt

import pywintypes
import win32con
import win32file
import winerror

from .errors import os_errors
from .pipes import create_pipe
from .shared_files import open_shared

_POLL_SECONDS = 0.1


def try_lock_byte(descriptor: int, number: int) -> bool:
    try:
        lock_byte(descriptor, number, win32con.LOCKFILE_EXCLUSIVE_LOCK | win32con.LOCKFILE_FAIL_IMMEDIATELY)
    except PermissionError:
        return False
    return True


def lock_byte(descriptor: int, number: int, flags: int) -> None:
    with os_errors():
        win32file.LockFileEx(msvcrt.get_osfhandle(descriptor), flags, 1, 0, _at(number))


def unlock_byte(descriptor: int, number: int) -> None:
    with os_errors():
        win32file.UnlockFileEx(msvcrt.get_osfhandle(descriptor), 1, 0, _at(number))


def _at(offset: int) -> Any:
    place = pywintypes.OVERLAPPED()
    place.OffsetHigh, place.Offset = divmod(offset, 1 << 32)
    return place


def open_locked(path: Path) -> int:
    """The lock is to be the only writer, since a child inherits no byte range. Raises BlockingIOError."""
    return _open_without_writers(path, write=True)


def is_locked(path: Path) -> bool:
    try:
        os.close(_open_without_writers(path, write=False))
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


async def wait_until_unlocked(path: Path) -> None:
    """Windows has no way to wait for a file's writer to close it."""
    await trio.lowlevel.checkpoint()
    while is_locked(path):
        await trio.sleep(_POLL_SECONDS)


def _open_without_writers(path: Path, *, write: bool) -> int:
    try:
        return open_shared(path, write=write, other_writers=False)
    except OSError as error:
        if error.winerror == winerror.ERROR_SHARING_VIOLATION:
            raise BlockingIOError from None
        raise


@contextmanager
def try_lock_folder(path: Path) -> Iterator[bool]:
    """A folder cannot be locked, so the lock is a pipe that is named after it. Raises FileNotFoundError."""
    name = hashlib.sha256(os.fsencode(os.path.normcase(os.path.realpath(path)))).hexdigest()
    try:
        pipe = create_pipe(rf"\\.\pipe\hostler-folder-{name}")
    except OSError as error:
        if error.winerror not in (winerror.ERROR_ACCESS_DENIED, winerror.ERROR_PIPE_BUSY):
            raise
        pipe = None
    try:
        path.stat()  # The last holder may have deleted it.
        yield pipe is not None
    finally:
        if pipe is not None:
            pipe.Close()
