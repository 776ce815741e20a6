"""Processes that several sessions use, such as one server for all of an agent's conversations."""

from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any, TypeVar

import trio

from hostler.sdk import ProviderError

T = TypeVar("T")


class _Runtime:
    value: Any

    def __init__(self) -> None:
        self.scope = trio.CancelScope()
        self.ready = trio.Event()
        self.ended = trio.Event()
        self.failure: Exception | None = None
        self.users: set[trio.CancelScope] = set()

    async def run(self, start: Callable[[], AbstractAsyncContextManager[Any]]) -> None:
        try:
            with self.scope:
                async with start() as self.value:
                    self.ready.set()
                    await trio.sleep_forever()
        except Exception as error:
            self.failure = error
        finally:
            self.ended.set()
            for user in self.users:
                user.cancel()


class SharedRuntimes:
    def __init__(self, tasks: trio.Nursery) -> None:
        self._tasks = tasks
        self._runtimes: dict[Hashable, _Runtime] = {}

    @asynccontextmanager
    async def share(self, key: Hashable, start: Callable[[], AbstractAsyncContextManager[T]]) -> AsyncIterator[T]:
        """If the runtime fails, the block is cancelled and raises that error. The last user to leave stops it."""
        runtime = self._runtimes.get(key)
        if runtime is None or runtime.ended.is_set():
            runtime = self._runtimes[key] = _Runtime()
            self._tasks.start_soon(runtime.run, start)
        user = trio.CancelScope()
        runtime.users.add(user)
        try:
            with user:
                await runtime.ready.wait()
                yield runtime.value
                return
            raise runtime.failure or ProviderError("provider_exited", "The provider was stopped.")
        finally:
            runtime.users.remove(user)
            if not runtime.users:
                if self._runtimes.get(key) is runtime:
                    del self._runtimes[key]
                runtime.scope.cancel()
                with trio.CancelScope(shield=True):
                    await runtime.ended.wait()

    def retire(self, key: Hashable) -> None:
        """The runtime's users keep it, and the next one to ask gets a new one."""
        self._runtimes.pop(key, None)
