"""The requests of a CLI that wait for the user."""

from collections.abc import Awaitable, Callable, Hashable, Iterator
from typing import Generic, TypeVar

import trio

K = TypeVar("K", bound=Hashable)


class OpenRequests(Generic[K]):
    """Answers each request in a task of its own, so that the reader goes on. Iterating gives the open keys."""

    def __init__(self, tasks: trio.Nursery) -> None:
        self._tasks = tasks
        self._scopes: dict[K, trio.CancelScope] = {}

    def __len__(self) -> int:
        return len(self._scopes)

    def __iter__(self) -> Iterator[K]:
        return iter(list(self._scopes))

    def start(
        self, key: K, answer: Callable[[], Awaitable[None]], *, if_withdrawn: Callable[[], None] | None = None
    ) -> None:
        """`answer` asks the host and replies to the CLI. `if_withdrawn` is for a CLI that needs a reply even then."""
        self.withdraw(key)
        scope = self._scopes[key] = trio.CancelScope()

        async def run() -> None:
            with scope:
                await trio.lowlevel.checkpoint_if_cancelled()
                await answer()
            if self._scopes.get(key) is scope:
                del self._scopes[key]
            if scope.cancelled_caught and if_withdrawn:
                if_withdrawn()

        self._tasks.start_soon(run)

    def withdraw(self, key: K) -> None:
        """Cancels the request's `answer`, which takes the approval off the user's screen. An unknown key is ignored."""
        if scope := self._scopes.pop(key, None):
            scope.cancel()

    def withdraw_all(self) -> None:
        for key in self:
            self.withdraw(key)
