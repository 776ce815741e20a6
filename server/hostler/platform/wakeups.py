"""Wake-ups between the processes that share a folder, with no polling.

Each process has a subfolder, which it keeps locked while it lives, and in it a named pipe that the others write to.
"""

import fcntl
import os
import secrets
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import product
from pathlib import Path

import trio

EVERYTHING = "*"
"""The topic that stands for all others, when some may have been missed."""

_JOINED = "+"
_URGENT_PIPE = "urgent"
# Every system writes this much to a pipe in one piece.
_MAX_MESSAGE_BYTES = 512
# Writers skip a pipe that is full, and no pipe is full with less than this in it.
_MAYBE_FULL_BYTES = 2048


class Wakeups:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.name = secrets.token_hex(8)
        self._pipe: int | None = None
        self._joined = trio.Event()

    def join(self) -> None:
        if self._pipe is not None:
            return
        # The others must not see the subfolder before it is locked, or they would take its owner for dead.
        hidden = self._folder / f".{self.name}"
        hidden.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):
            os.mkfifo(hidden / "pipe", 0o600)
        fcntl.flock(os.open(hidden, os.O_RDONLY), fcntl.LOCK_EX)
        self._pipe = os.open(hidden / "pipe", os.O_RDWR | os.O_NONBLOCK)
        hidden.rename(self._folder / self.name)
        self._joined.set()
        self.send([_JOINED], is_urgent=True)

    def hear_only_urgent(self) -> None:
        """Call it after `join`."""
        (self._folder / self.name / "pipe").rename(self._folder / self.name / _URGENT_PIPE)

    def leave(self) -> None:
        shutil.rmtree(self._folder / self.name, ignore_errors=True)

    def is_alive(self, name: str) -> bool:
        return name == self.name or name in self._others()

    def send(self, topics: Iterable[str], *, is_urgent: bool = False) -> None:
        """Never waits. A topic is one ASCII word."""
        message = " ".join(topics) + " "
        if len(message) > _MAX_MESSAGE_BYTES:
            message = f"{EVERYTHING} "
        for other, name in product(self._others(), ("pipe", _URGENT_PIPE) if is_urgent else ("pipe",)):
            with suppress(OSError):
                pipe = os.open(self._folder / other / name, os.O_WRONLY | os.O_NONBLOCK)
                try:
                    os.write(pipe, message.encode())
                finally:
                    os.close(pipe)

    async def listen(self, wake: Callable[[str], None]) -> None:
        """The end of another process is `EVERYTHING`, since it may have died before it could send."""
        await self._joined.wait()
        assert self._pipe is not None
        watched: set[str] = set()

        async def watch(other: str) -> None:
            folder, unlimited = self._folder / other, trio.CapacityLimiter(1)
            await trio.to_thread.run_sync(_remove_once_unlocked, folder, abandon_on_cancel=True, limiter=unlimited)
            wake(EVERYTHING)

        topics = {_JOINED}
        async with trio.open_nursery() as watchers:
            while True:
                if topics & {_JOINED, EVERYTHING}:
                    for other in self._others() - watched:
                        watched.add(other)
                        watchers.start_soon(watch, other)
                for topic in topics:
                    wake(topic)
                await trio.lowlevel.wait_readable(self._pipe)
                data = os.read(self._pipe, 1 << 20)
                topics = set(data.decode().split()) if len(data) < _MAYBE_FULL_BYTES else {EVERYTHING}

    def _others(self) -> set[str]:
        with suppress(OSError):
            return {entry.name for entry in os.scandir(self._folder) if entry.name[0] != "."} - {self.name}
        return set()


def _remove_once_unlocked(folder: Path) -> None:
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH)
            shutil.rmtree(folder)
        finally:
            os.close(descriptor)
