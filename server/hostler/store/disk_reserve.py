"""Disk space that is set aside, so that a turn which meets a full disk can still be ended with the reason."""

import os
from contextlib import suppress
from pathlib import Path

from hostler.protocol import HostlerError

_BYTES = 1024 * 1024


class DiskReserve:
    def __init__(self, path: Path) -> None:
        self._path = path

    def keep(self) -> None:
        """Raises a `storage` error if there is no room for it."""
        try:
            if not self._path.exists():
                # Zeros would take no room where the file system compresses.
                self._path.write_bytes(os.urandom(_BYTES))
        except OSError as error:
            self.release()
            raise HostlerError.unwritable(f"Cannot write {self._path}", error) from None

    def release(self) -> None:
        with suppress(OSError):
            self._path.unlink()
