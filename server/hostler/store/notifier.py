"""Wakes the tasks, in this server and in others, that wait for one part of the store to change."""

from collections.abc import Collection
from pathlib import Path
from weakref import WeakValueDictionary

import trio

from hostler.platform.wakeups import EVERYTHING, Wakeups


class Notifier:
    def __init__(self, folder: Path) -> None:
        self.servers = Wakeups(folder)
        self._events: WeakValueDictionary[str, trio.Event] = WeakValueDictionary()

    def next_change(self, topic: str) -> trio.Event:
        """Get the event before reading the store, or a change in between is missed. Wake-ups may be spurious."""
        return self._events.setdefault(topic, trio.Event())

    def notify(self, topics: Collection[str]) -> None:
        for topic in topics:
            self._wake(topic)
        if topics:
            is_urgent = any(topic == "locks" or topic.startswith("commands/") for topic in topics)
            self.servers.send(topics, is_urgent=is_urgent)

    def hear_only_commands(self) -> None:
        """And of locks. A worker follows no journal, and would wake at each commit of every other session."""
        self.servers.hear_only_urgent()

    def open(self) -> None:
        self.servers.join()
        # Anything may have changed while the database was closed. It may even be another file.
        self._wake(EVERYTHING)

    def close(self) -> None:
        self.servers.leave()

    async def listen(self) -> None:
        await self.servers.listen(self._wake)

    def _wake(self, topic: str) -> None:
        for each in list(self._events) if topic == EVERYTHING else [topic]:
            if (event := self._events.pop(each, None)) is not None:
                event.set()
