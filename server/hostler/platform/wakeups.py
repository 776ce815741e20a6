"""Wake-ups between the processes that share a folder, with no polling. Each has an entry there, with an inbox."""

import os
import secrets
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import trio

if sys.platform == "win32":
    from .windows import inboxes
else:
    from .posix import inboxes

EVERYTHING = "*"
"""The topic that stands for all others, when some may have been missed."""

_JOINED = "+"
# Every system delivers this much in one piece.
_MAX_MESSAGE_BYTES = 512


class Wakeups:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.name = secrets.token_hex(8)
        self._inbox: inboxes.Inbox | None = None
        self._joined = trio.Event()

    def join(self) -> None:
        if self._inbox is None:
            self._inbox = inboxes.Inbox(self._folder / self.name)
            self._joined.set()
            self.send([_JOINED], is_urgent=True)

    def hear_only_urgent(self) -> None:
        """Call it after `join`."""
        assert self._inbox
        self._inbox.take_only_urgent()

    def leave(self) -> None:
        if self._inbox:
            self._inbox.remove()

    def is_alive(self, name: str) -> bool:
        return name == self.name or name in self._others()

    def send(self, topics: Iterable[str], *, is_urgent: bool = False) -> None:
        """Never waits. A topic is one ASCII word."""
        message = " ".join(topics) + " "
        if len(message) > _MAX_MESSAGE_BYTES:
            message = f"{EVERYTHING} "
        for other in self._others():
            inboxes.send(self._folder / other, message.encode(), is_urgent)

    async def listen(self, wake: Callable[[str], None]) -> None:
        """The end of another process is `EVERYTHING`, since it may have died before it could send."""
        await self._joined.wait()
        assert self._inbox
        watched: set[str] = set()

        async def watch(other: str) -> None:
            entry, unlimited = self._folder / other, trio.CapacityLimiter(1)
            await trio.to_thread.run_sync(
                inboxes.remove_once_unlocked, entry, abandon_on_cancel=True, limiter=unlimited
            )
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
                data = await self._inbox.receive()
                topics = {EVERYTHING} if data is None else set(data.decode().split())

    def _others(self) -> set[str]:
        with suppress(OSError):
            return {entry.name for entry in os.scandir(self._folder) if entry.name[0] != "."} - {self.name}
        return set()
