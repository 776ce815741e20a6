"""Processes that several sessions use, such as one server for all of an agent's conversations."""

from collections.abc import AsyncIterator, Callable, Hashable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from typing import Any, TypeVar

import trio

from hostler.sdk import ProviderError

T = TypeVar("T")


class Held:
    """Something that a task of its own keeps open. When it ends, whatever depends on it raises the reason."""

    def __init__(self) -> None:
        self.scope = trio.CancelScope()
        self.ready = trio.Event()
        self.ended = trio.Event()
        self.failure: Exception | None = None
        self._dependants: set[trio.CancelScope] = set()

    @contextmanager
    def depended_on(self) -> Iterator[None]:
        if not self.ended.is_set():
            with trio.CancelScope() as scope:
                self._dependants.add(scope)
                try:
                    yield
                    return
                finally:
                    self._dependants.remove(scope)
        raise self.failure or ProviderError("provider_exited", "The provider was stopped.")

    def end(self) -> None:
        self.ended.set()
        for scope in self._dependants:
            scope.cancel()

    async def close(self) -> None:
        self.scope.cancel()
        with trio.CancelScope(shield=True):
            await self.ended.wait()


class _Runtime(Held):
    value: Any
    users = 0

    async def hold(self, start: Callable[[], AbstractAsyncContextManager[Any]]) -> None:
        try:
            with self.scope:
                async with start() as self.value:
                    self.ready.set()
                    await trio.sleep_forever()
        except Exception as error:
            self.failure = error
        finally:
            self.end()


class SharedRuntimes:
    def __init__(self, tasks: trio.Nursery) -> None:
        self._tasks = tasks
        self._runtimes: dict[Hashable, _Runtime] = {}

    @asynccontextmanager
    async def share(self, key: Hashable, start: Callable[[], AbstractAsyncContextManager[T]]) -> AsyncIterator[T]:
        if (runtime := self._runtimes.get(key)) is None or runtime.ended.is_set():
            runtime = self._runtimes[key] = _Runtime()
            self._tasks.start_soon(runtime.hold, start)
        runtime.users += 1
        try:
            with runtime.depended_on():
                await runtime.ready.wait()
                yield runtime.value
        finally:
            runtime.users -= 1
            if not runtime.users:
                if self._runtimes.get(key) is runtime:
                    del self._runtimes[key]
                await runtime.close()
