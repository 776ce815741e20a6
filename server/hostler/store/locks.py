"""The OS lock that gives each session one runner. The kernel frees it however its holder ends."""

import fcntl
import os
from pathlib import Path

from hostler.protocol import HostlerError


class RunnerLocks:
    """One byte of one file for each session, so any number of sessions costs one descriptor."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._descriptor: int | None = None
        self._held: set[int] = set()

    def acquire(self, session: int) -> bool:
        if session in self._held:
            return False
        try:
            if self._descriptor is None:
                self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            raise HostlerError.unwritable("Cannot open the sessions' locks", error) from error
        try:
            fcntl.lockf(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, session)
        except (BlockingIOError, PermissionError):
            return False
        except OSError as error:
            message = f"Cannot lock {self._path}: {error.strerror}. Pass a --home on a local disk."
            raise HostlerError("storage", message) from error
        self._held.add(session)
        return True

    def release(self, session: int) -> None:
        assert self._descriptor is not None
        self._held.remove(session)
        fcntl.lockf(self._descriptor, fcntl.LOCK_UN, 1, session)
