"""Gives notice of a CLI that is slow to start, and ends one that never does."""

from collections.abc import Callable

import trio

from hostler import protocol as p
from hostler import sdk
from hostler.sdk.process import started_children

_NOTICE_SECONDS = 10


class StartWatch:
    def __init__(self, tasks: trio.Nursery, title: str, seconds: float, notify: Callable[[p.Notice], None]) -> None:
        """After `seconds` the failure is raised in `tasks`. It quotes a child that the calling task has started."""
        self._tasks = tasks
        self._title = title
        self._seconds = seconds
        self._notify = notify
        self._scope: trio.CancelScope | None = None
        self._waiting_for: str | None = None
        self._children: list[sdk.Child] = []
        started_children.set(self._children)

    def starting(self, waiting_for: str | None) -> None:
        self._waiting_for = waiting_for
        if self._scope is None and not self._tasks.cancel_scope.cancel_called:
            self._scope = trio.CancelScope()
            self._tasks.start_soon(self._watch, self._scope)

    def started(self) -> None:
        if self._scope:
            self._scope.cancel()
        self._scope = None

    async def _watch(self, scope: trio.CancelScope) -> None:
        with scope:
            with trio.move_on_after(self._seconds):
                await trio.sleep(_NOTICE_SECONDS)
                message = f"{self._title} is slow to start{self._cause}."
                self._notify(p.Notice(code="provider_starting", message=message))
                await trio.sleep_forever()
            message = f"{self._title} did not answer its handshake in {self._seconds:g} s{self._cause}."
            stderr_tail = self._children[0].stderr_tail if self._children else None
            raise sdk.ProviderError("protocol", message, stderr_tail=stderr_tail)

    @property
    def _cause(self) -> str:
        return f": it waits for {self._waiting_for}" if self._waiting_for else ""
