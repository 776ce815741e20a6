"""Locks by `lockf` and `flock`."""

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import trio

assert sys.platform != "win32"


def try_lock_byte(descriptor: int, number: int) -> bool:
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, number)
    except (BlockingIOError, PermissionError):
        return False
    return True


def unlock_byte(descriptor: int, number: int) -> None:
    fcntl.lockf(descriptor, fcntl.LOCK_UN, 1, number)


def open_locked(path: Path) -> int:
    """Raises BlockingIOError if the file has a holder or an onlooker."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def is_locked(path: Path) -> bool:
    try:
        _look(path, fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False


async def wait_until_unlocked(path: Path) -> None:
    await trio.to_thread.run_sync(_look, path, abandon_on_cancel=True, limiter=trio.CapacityLimiter(1))


def _look(path: Path, flags: int = 0) -> None:
    """Onlookers share the lock for a moment, so they never take each other for its holder."""
    with suppress(FileNotFoundError, NotADirectoryError), path.open("rb", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_SH | flags)


@contextmanager
def try_lock_folder(path: Path) -> Iterator[bool]:
    """Raises FileNotFoundError."""
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield _try_to_lock(descriptor, path)
    finally:
        os.close(descriptor)


def _try_to_lock(descriptor: int, path: Path) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except (BlockingIOError, FileNotFoundError):
        return False
