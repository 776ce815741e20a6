"""Locks between processes. The kernel frees them however their holder ends."""

import os
import sys
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import trio

if sys.platform == "win32":
    from .windows import locks as system
else:
    from .posix import locks as system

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
        if not system.try_lock_byte(self._descriptor, number):
            return False
        self._held.add(number)
        return True

    def release(self, number: int) -> None:
        assert self._descriptor is not None
        self._held.remove(number)
        system.unlock_byte(self._descriptor, number)


class FileLock:
    """A lock that others can look at and wait for, and that a child can inherit. Methods raise OSError."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def try_acquire(self) -> BinaryIO | None:
        """The lock is held until the file is closed, in every process that has it."""
        for _ in range(_TRIES_BESIDE_ONLOOKERS):
            with suppress(BlockingIOError):
                return os.fdopen(system.open_locked(self.path), "wb", buffering=0)
            if self.is_held():
                break
            time.sleep(0.001)
        return None

    def is_held(self) -> bool:
        return system.is_locked(self.path)

    async def released(self) -> None:
        await system.wait_until_unlocked(self.path)


@asynccontextmanager
async def lock_folder(path: Path, timeout: float, *, create: bool = True) -> AsyncIterator[bool]:
    """Its holder may delete the folder. Raises TimeoutError, or another OSError.

    Without `create`, it gives False and holds no lock if there is no such folder.
    """
    deadline = time.monotonic() + timeout
    while True:
        with ExitStack() as held:
            try:
                is_ours = held.enter_context(system.try_lock_folder(path))
            except FileNotFoundError:
                if not create:
                    yield False
                    return
                path.mkdir(mode=0o700, parents=True, exist_ok=True)
                continue
            if is_ours:
                yield True
                return
        if time.monotonic() > deadline:
            raise TimeoutError
        await trio.sleep(0.01)
