"""A queue that never makes its producer wait."""

from collections import deque
from collections.abc import Callable
from typing import Generic, Self, TypeVar

import anyio.lowlevel

T = TypeVar("T")


class Inbox(Generic[T]):
    """An async iterator that keeps what has not been read. An exception that was put in is raised in its turn."""

    def __init__(self) -> None:
        self._items: deque[T | Exception] = deque()
        self._end: Exception | None = None
        self._changed = anyio.Event()

    def put(self, item: T | Exception) -> None:
        self._items.append(item)
        self._wake()

    def end(self, reason: Exception) -> None:
        """After the last item, every read raises `reason`."""
        self._end = self._end or reason
        self._wake()

    def remove(self, matches: Callable[[object], bool]) -> list[T]:
        removed = [item for item in self._items if matches(item) and not isinstance(item, Exception)]
        self._items = deque(item for item in self._items if not matches(item))
        return removed

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        await anyio.lowlevel.checkpoint()
        while not self._items:
            if self._end:
                raise self._end
            await self._changed.wait()
        item = self._items.popleft()
        if isinstance(item, Exception):
            raise item
        return item

    def _wake(self) -> None:
        self._changed.set()
        self._changed = anyio.Event()
