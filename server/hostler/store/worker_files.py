"""What a detached session's worker keeps in the session's folder. Every release must agree on these."""

import os
from contextlib import suppress
from pathlib import Path

from hostler.platform.locks import FileLock


class WorkerFiles:
    def __init__(self, home: Path, session_id: str) -> None:
        self.folder = home.absolute() / "sessions" / session_id
        self.log = self.folder / "worker.log"
        self.lock = FileLock(self.folder / "worker.lock")
        """A server takes it and the worker inherits it, so there is never a moment at which a second could start."""

    def process_id(self) -> int | None:
        """The worker's, if it runs the session and does not merely wait to."""
        with suppress(OSError, ValueError):
            return int(self.lock.path.read_bytes()) if self.lock.is_held() else None
        return None


class WorkerLock:
    """The lock, as the worker that inherited it has it."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def sign(self) -> None:
        with suppress(OSError):  # A full disk is reported by the turn that meets it.
            os.lseek(self._descriptor, 0, os.SEEK_SET)
            os.write(self._descriptor, b"%d\n" % os.getpid())

    def release(self) -> None:
        os.close(self._descriptor)
