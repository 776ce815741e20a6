"""Locks between processes. The kernel frees them however their holder ends."""

import fcntl
import os
from pathlib import Path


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
