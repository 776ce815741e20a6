"""Wakes the tasks that wait for something in the store to change."""

from collections.abc import Hashable
from weakref import WeakValueDictionary

import trio

from hostler.protocol import HostlerError

from .database import Database

_POLL_SECONDS = 0.025


class Bells:
    def __init__(self) -> None:
        self._bells: WeakValueDictionary[Hashable, trio.Event] = WeakValueDictionary()
        self._seen: int | None = None

    def bell(self, topic: Hashable) -> trio.Event:
        """Take it before looking, then wait on it. It may ring for nothing."""
        if (bell := self._bells.get(topic)) is None:
            bell = self._bells[topic] = trio.Event()
        return bell

    def ring(self, topic: Hashable) -> None:
        if (bell := self._bells.pop(topic, None)) is not None:
            bell.set()

    def ring_all(self) -> None:
        self._seen = None
        for topic in list(self._bells):
            self.ring(topic)

    async def ring_for_other_processes(self, database: Database) -> None:
        while True:
            await trio.sleep(_POLL_SECONDS)
            while not self._bells:
                await trio.sleep(4 * _POLL_SECONDS)
            try:
                version = database.run("PRAGMA data_version")[0][0]
            except HostlerError:
                await trio.sleep(1)
                continue
            if version != self._seen:
                self.ring_all()
                self._seen = version
