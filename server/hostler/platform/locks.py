"""Locks between processes. The kernel frees them however their holder ends."""

import fcntl
import os
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import trio

_TRIES_BESIDE_ONLOOKERS = 1000


class NumberedLocks:
    """Each lock is one byte of one file, so any number of them costs one descriptor."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._descriptor: int | None = None
        self._held: set[int] = set()

    def try_acquire(self, number: int) -> bool:
        if number in self._held:
            return False
        if self._descriptor is None:
            self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.lockf(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, number)
        except (BlockingIOError, PermissionError):
            return False
        self._held.add(number)
        return True

    def release(self, number: int) -> None:
        assert self._descriptor is not None
        self._held.remove(number)
        fcntl.lockf(self._descriptor, fcntl.LOCK_UN, 1, number)


class FileLock:
    """A lock that others can look at and wait for, and that a child can inherit. Methods raise OSError."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def try_acquire(self) -> BinaryIO | None:
        """The lock is held until the file is closed, in every process that has it."""
        file = os.fdopen(os.open(self.path, os.O_WRONLY | os.O_CREAT, 0o600), "wb", buffering=0)
        with ExitStack() as unless_locked:
            unless_locked.enter_context(file)
            for _ in range(_TRIES_BESIDE_ONLOOKERS):
                with suppress(BlockingIOError):
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    unless_locked.pop_all()
                    return file
                if self.is_held():
                    break
                time.sleep(0.001)
        return None

    def is_held(self) -> bool:
        try:
            self._look(fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        return False

    async def released(self) -> None:
        await trio.to_thread.run_sync(self._look, abandon_on_cancel=True, limiter=trio.CapacityLimiter(1))

    def _look(self, flags: int = 0) -> None:
        """Onlookers share the lock for a moment, so they never take each other for its holder."""
        with suppress(FileNotFoundError, NotADirectoryError), self.path.open("rb", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_SH | flags)


@asynccontextmanager
async def lock_folder(path: Path, timeout: float, *, create: bool = True) -> AsyncIterator[bool]:
    """Its holder may delete the folder. Raises TimeoutError, or another OSError.

    Without `create`, it gives False and holds no lock if there is no such folder.
    """
    deadline = time.monotonic() + timeout
    while True:
        try:
            descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
        except FileNotFoundError:
            if not create:
                yield False
                return
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            continue
        try:
            if _try_to_lock(descriptor, path):
                yield True
                return
        finally:
            os.close(descriptor)
        if time.monotonic() > deadline:
            raise TimeoutError
        await trio.sleep(0.01)


def _try_to_lock(descriptor: int, path: Path) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except (BlockingIOError, FileNotFoundError):
        return False
