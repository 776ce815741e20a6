"""A process's entry is a subfolder, which it keeps locked while it lives. In it is a named pipe for the others."""

import fcntl
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import trio

assert sys.platform != "win32"

_URGENT_PIPE = "urgent"
# Writers skip a pipe that is full, and no pipe is full with less than this in it.
_MAYBE_FULL_BYTES = 2048


class Inbox:
    def __init__(self, entry: Path) -> None:
        self._entry = entry
        # The others must not see the subfolder before it is locked, or they would take its owner for dead.
        hidden = entry.with_name(f".{entry.name}")
        hidden.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):
            os.mkfifo(hidden / "pipe", 0o600)
        fcntl.flock(os.open(hidden, os.O_RDONLY), fcntl.LOCK_EX)
        self._pipe = os.open(hidden / "pipe", os.O_RDWR | os.O_NONBLOCK)
        hidden.rename(entry)

    def take_only_urgent(self) -> None:
        (self._entry / "pipe").rename(self._entry / _URGENT_PIPE)

    async def receive(self) -> bytes | None:
        """None if some messages may have been lost."""
        await trio.lowlevel.wait_readable(self._pipe)
        data = os.read(self._pipe, 1 << 20)
        return data if len(data) < _MAYBE_FULL_BYTES else None

    def remove(self) -> None:
        shutil.rmtree(self._entry, ignore_errors=True)


def send(entry: Path, message: bytes, is_urgent: bool) -> None:
    for name in ("pipe", _URGENT_PIPE) if is_urgent else ("pipe",):
        with suppress(OSError):
            pipe = os.open(entry / name, os.O_WRONLY | os.O_NONBLOCK)
            try:
                os.write(pipe, message)
            finally:
                os.close(pipe)


def remove_once_unlocked(entry: Path) -> None:
    with suppress(OSError):
        descriptor = os.open(entry, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH)
            shutil.rmtree(entry)
        finally:
            os.close(descriptor)
